"""`slicer.ScriptedLoadableModule`, which `slicer-core` lacks."""

import unittest

from Testing.standins.python_qt import qt


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self):
        self.parent = qt.QWidget()
        self.layout = qt.QVBoxLayout(self.parent)

    def setup(self):
        pass


class ScriptedLoadableModuleTest(unittest.TestCase):
    pass
