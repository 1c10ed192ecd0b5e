"""The Slicer module's entry. Slicer finds these classes by their names."""

from typing import Any

import qt
import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from MandibleSexLib import RESOURCES
from MandibleSexLib.gui.actions import Actions
from MandibleSexLib.gui.panel import Panel
from MandibleSexLib.logic import MandibleSexLogic
from MandibleSexLib.self_test import estimate_and_correct_the_demo

ICON = str(RESOURCES / "Icons" / "MandibleSex.png")


class MandibleSex(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Mandible Sex"
        parent.categories = ["Quantification"]
        parent.dependencies = ["Colors", "Markups", "Segmentations", "Tables"]
        parent.contributors = ["The MandibleSex developers"]
        parent.icon = qt.QIcon(ICON)
        parent.helpText = (
            "Choose an adult's head CT, a mandible's segmentation or its model, and press Estimate. The "
            "bone is coloured by what the estimate depends on. To correct it, edit the segment, drag a "
            "landmark or mark a measurement as damaged, and press Estimate again. The shipped model is "
            "provisional and not validated for casework."
        )
        parent.acknowledgementText = "The method follows Shimkus et al. 2025, J Imaging 11:328."
        slicer.app.connect("startupCompleted()", register_sample_data)


class MandibleSexWidget(ScriptedLoadableModuleWidget):
    actions: Actions | None = None

    def setup(self) -> None:
        super().setup()
        self.logic = MandibleSexLogic()
        self.panel = Panel()
        self.actions = Actions(self.panel)
        self.layout.addWidget(self.panel.widget)

    def cleanup(self) -> None:
        if self.actions:
            self.actions.close()
            self.panel.close()


class MandibleSexTest(ScriptedLoadableModuleTest):
    def test_the_demo(self) -> None:
        logic = MandibleSexLogic()
        if slicer.app.testingEnabled():  # as under CTest, where nobody can be asked
            logic.install()
        estimate_and_correct_the_demo(self, logic)


def register_sample_data() -> None:
    """The CT is generated, so the entry has no address."""
    if not hasattr(slicer.modules, "sampledata"):
        return
    import SampleData

    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="Mandible Sex",
        sampleName="Synthetic head CT",
        thumbnailFileName=ICON,
        uris=[],
        fileNames=[],
        customDownloader=_load_demo,
    )


def _load_demo(_source: object) -> None:
    slicer.util.selectModule("MandibleSex")
    slicer.util.getModuleWidget("MandibleSex").actions.load_demo()
