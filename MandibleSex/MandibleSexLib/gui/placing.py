"""Says which landmark of a point list comes next."""

from typing import Any

import slicer

from MandibleSexLib.scene.point_lists import next_to_place, points_of


def show_next_point(ui: Any, node: slicer.vtkMRMLNode | None) -> None:
    if not isinstance(node, slicer.vtkMRMLMarkupsNode) or (index := next_to_place(node)) is None:
        ui.placingWidget.visible = False
        return
    points = points_of(node)
    placed = sum(place is not None for _, place in points)
    ui.placingWidget.visible = True
    ui.placingLabel.text = (
        f"{placed} of {len(points)} placed. Next is {points[index][0]}. "
        f"{node.GetNthControlPointDescription(index)}"
    )


def skip_next_point(node: slicer.vtkMRMLMarkupsNode) -> None:
    if (index := next_to_place(node)) is not None:
        node.SetNthControlPointPositionMissing(index)
