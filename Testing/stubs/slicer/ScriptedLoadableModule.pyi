from typing import Any
from unittest import TestCase

import qt

class ScriptedLoadableModule:
    def __init__(self, parent: Any) -> None: ...

class ScriptedLoadableModuleWidget:
    layout: qt.QLayout
    def setup(self) -> None: ...
    def cleanup(self) -> None: ...

class ScriptedLoadableModuleTest(TestCase): ...
