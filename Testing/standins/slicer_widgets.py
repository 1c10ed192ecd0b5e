"""The two widgets that Slicer adds to Qt and the panel uses, with only members that the real ones have."""

from PySide6 import QtCore, QtWidgets


def _stored(name, kind, default):
    return QtCore.Property(
        kind,
        lambda self: self.__dict__.get(f"_{name}", default),
        lambda self, value: self._store(name, value),
    )


class ctkCollapsibleButton(QtWidgets.QGroupBox):
    text = _stored("text", str, "")
    collapsed = _stored("collapsed", bool, False)

    def _store(self, name, value):
        self.__dict__[f"_{name}"] = value
        self.setTitle(f"{'▸' if self.collapsed else '▾'} {self.text}")
        self.setMaximumHeight(24 if self.collapsed else 2**24 - 1)


class qMRMLNodeComboBox(QtWidgets.QWidget):
    """It follows the scene, and selects a node only if it has none."""

    currentNodeChanged = QtCore.Signal(bool)
    nodeTypes = _stored("nodeTypes", "QStringList", ())
    showChildNodeTypes = _stored("showChildNodeTypes", bool, True)
    addEnabled = _stored("addEnabled", bool, True)
    removeEnabled = _stored("removeEnabled", bool, True)

    def __init__(self, parent):
        super().__init__(parent)
        self._box, self._current, self._scene = QtWidgets.QComboBox(), None, None
        layout = QtWidgets.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._box)

    def _store(self, name, value):
        self.__dict__[f"_{name}"] = value

    def setMRMLScene(self, scene):
        if self._scene:
            for tag in self._tags:
                self._scene.RemoveObserver(tag)
        self._scene = scene
        if scene:
            events = scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndImportEvent, scene.EndCloseEvent
            self._tags = [scene.AddObserver(event, self._follow_scene, 1.0) for event in events]
            self._follow_scene()

    def currentNode(self):
        return self._current

    def setCurrentNode(self, node):
        assert node is None or node in self._nodes()
        is_other, self._current = node is not self._current, node
        self._box.clear()
        self._box.addItem(node.GetName() if node else "Select a node")
        if is_other:
            self.currentNodeChanged.emit(node is not None)

    def _nodes(self):
        assert not self.showChildNodeTypes
        nodes = self._scene.GetNodes()
        return [
            node for node in nodes if node.GetClassName() in self.nodeTypes and not node.GetHideFromEditors()
        ]

    def _follow_scene(self, *_event):
        nodes = self._nodes()
        if self._current in nodes:
            self.currentNodeChanged.emit(True)  # as a combo box does when its rows shift
        else:
            self.setCurrentNode(next(iter(nodes), None))
