"""Tells the panel when something changes that its result depends on."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
import vtk

from MandibleSexLib.scene.case import Case
from MandibleSexLib.scene.views import follow_landmarks

SETTLE_MILLISECONDS = 150  # a brush stroke or a drag sends many events


class Watcher:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._observed: list[tuple[Any, int]] = []
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.setInterval(SETTLE_MILLISECONDS)
        self._timer.connect("timeout()", on_change)

    def watch(self, node: slicer.vtkMRMLNode | None, case: Case | None) -> None:
        """Instead of what was watched before."""
        self.close()
        for event in (slicer.mrmlScene.NodeAddedEvent, slicer.mrmlScene.NodeRemovedEvent):
            self._observe(slicer.mrmlScene, event, self.call_soon)
        for each in {node, *((case.input, case.segmentation) if case else ())}:
            self._observe(each, vtk.vtkCommand.AnyEvent, self.call_soon)
        if case:
            self._observe(case.node, vtk.vtkCommand.ModifiedEvent, self.call_soon)  # as by a script
            for event in (
                slicer.vtkMRMLMarkupsNode.PointModifiedEvent,
                slicer.vtkMRMLMarkupsNode.TransformModifiedEvent,
            ):
                self._observe(case.landmarks, event, self.call_soon)
                self._observe(case.landmarks, event, lambda *_: follow_landmarks(case))

    def close(self) -> None:
        self._timer.stop()
        for subject, tag in self._observed:
            subject.RemoveObserver(tag)
        self._observed.clear()

    def _observe(self, subject: Any, event: int, callback: Callable[..., None]) -> None:
        if subject is not None:
            self._observed.append((subject, subject.AddObserver(event, callback)))

    def call_soon(self, *_event: object) -> None:
        self._timer.start()
