from typing import Any

import qt

class ScriptedLoadableModule:
    def __init__(self, parent: Any) -> None: ...

class ScriptedLoadableModuleWidget:
    layout: qt.QLayout
    def setup(self) -> None: ...
    def cleanup(self) -> None: ...
