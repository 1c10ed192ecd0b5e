"""The Slicer module's entry. Slicer finds these classes by their names."""

from typing import Any

import qt
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

from MandibleSexLib import RESOURCES
from MandibleSexLib.logic import MandibleSexLogic
from MandibleSexLib.panel import Panel


class MandibleSex(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Mandible Sex"
        parent.categories = ["Quantification"]
        parent.contributors = ["The MandibleSex developers"]
        parent.icon = qt.QIcon(str(RESOURCES / "Icons" / "MandibleSex.png"))
        parent.helpText = (
            "Estimates sex from the mandible in an adult's head CT, and colours the bone by what the "
            "estimate depends on. The shipped model is provisional and not validated for casework."
        )
        parent.acknowledgementText = "The method follows Shimkus et al. 2025, J Imaging 11:328."


class MandibleSexWidget(ScriptedLoadableModuleWidget):
    panel: Panel | None = None

    def setup(self) -> None:
        super().setup()
        self.logic = MandibleSexLogic()
        self.panel = Panel(self.logic)
        self.layout.addWidget(self.panel.widget)

    def cleanup(self) -> None:
        if self.panel:
            self.panel.close()
