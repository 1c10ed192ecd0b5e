"""Slicer's views and other modules. Without a main window, the views are left alone."""

import slicer

from MandibleSexLib.scene.case import Case
from MandibleSexLib.scene.segments import reference_volume


def look_at(case: Case) -> None:
    """Centre every view on the jaw."""
    if (layouts := slicer.app.layoutManager()) is None or case.model is None:
        return
    case.model.GetRASBounds(bounds := [0.0] * 6)
    x, y, z = ((bounds[axis] + bounds[axis + 1]) / 2 for axis in (0, 2, 4))
    if case.segmentation and (volume := reference_volume(case.segmentation)):
        slicer.util.setSliceViewerLayers(background=volume)
    slicer.modules.markups.logic().JumpSlicesToLocation(x, y, z, True)
    layouts.resetThreeDViews()


def show_volume(volume: slicer.vtkMRMLScalarVolumeNode) -> None:
    if slicer.app.layoutManager():
        slicer.util.setSliceViewerLayers(background=volume, fit=True)


def show_table(table: slicer.vtkMRMLTableNode) -> None:
    if layouts := slicer.app.layoutManager():
        layouts.setLayout(slicer.modules.tables.logic().GetLayoutWithTable(layouts.layout))
        slicer.app.applicationLogic().GetSelectionNode().SetActiveTableID(table.GetID())
        slicer.app.applicationLogic().PropagateTableSelection()


def start_placing(points: slicer.vtkMRMLMarkupsNode) -> None:
    markups = slicer.modules.markups.logic()
    markups.SetActiveList(points)
    markups.StartPlaceMode(True)  # it stays on for the next point


def edit_segment(segmentation: slicer.vtkMRMLSegmentationNode, segment_id: str) -> None:
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    if volume := reference_volume(segmentation):
        editor.setSourceVolumeNode(volume)
    editor.setCurrentSegmentID(segment_id)
