"""PySide6 made to behave as Slicer's PythonQt does, in what the panel uses.

Qt properties are attributes, new attributes are errors, and signals connect by signature.
"""

from types import SimpleNamespace

from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets


class Wrapped:
    def __init__(self, target):
        self.__dict__["target"] = target

    def _is_property(self, name):
        return self.target.metaObject().indexOfProperty(name) >= 0

    def __getattr__(self, name):
        if self._is_property(name):
            return self.target.property(name)
        return getattr(self.target, name)

    def __setattr__(self, name, value):
        if not (self._is_property(name) and self.target.setProperty(name, value)):
            raise AttributeError(name)

    @property
    def name(self):
        return self.target.objectName()

    def children(self):
        return [Wrapped(child) for child in self.target.children()]

    def addWidget(self, widget):
        self.target.addWidget(widget.target)

    def connect(self, signature, slot):
        # PythonQt would return False here and go on, with a dead button.
        assert self.target.metaObject().indexOfSignal(signature) >= 0, signature
        name, _, parameters = signature.removesuffix(")").partition("(")
        count = len(parameters.split(",")) if parameters else 0
        getattr(self.target, name).connect(lambda *arguments: slot(*arguments[:count]))
        return True


class qMRMLNodeComboBox(QtWidgets.QComboBox):
    currentNodeChanged = QtCore.Signal(bool)

    def setMRMLScene(self, scene):
        self._nodes = [node for kind in self.property("nodeTypes") for node in scene.GetNodesByClass(kind)]
        self.addItems([node.GetName() for node in self._nodes])
        self.currentIndexChanged.connect(lambda index: self.currentNodeChanged.emit(index >= 0))

    def currentNode(self):
        return self._nodes[self.currentIndex()] if self.currentIndex() >= 0 else None


def _loader():
    loader = QtUiTools.QUiLoader()
    loader.registerCustomWidget(qMRMLNodeComboBox)
    return SimpleNamespace(load=lambda file: Wrapped(loader.load(file)))


application = QtWidgets.QApplication.instance() or QtWidgets.QApplication(["test", "-platform", "offscreen"])
qt = SimpleNamespace(
    QFile=QtCore.QFile, QIcon=QtGui.QIcon, QUiLoader=_loader, QTimer=lambda: Wrapped(QtCore.QTimer())
)


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self):
        self.parent = QtWidgets.QWidget()
        self.layout = Wrapped(QtWidgets.QVBoxLayout(self.parent))

    def setup(self):
        pass
