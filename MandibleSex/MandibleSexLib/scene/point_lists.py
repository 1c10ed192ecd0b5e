"""A point list as the input, and the template of the cranium's landmarks."""

import slicer

from inference_core.craniometry import LANDMARKS, describe_landmark

TEMPLATE_NAME = "Cranial landmarks"

Point = tuple[str, list[float] | None]  # its label, and its place in the world if it has one


def points_of(node: slicer.vtkMRMLMarkupsNode) -> list[Point]:
    return [
        (
            node.GetNthControlPointLabel(index),
            list(node.GetNthControlPointPositionWorld(index))
            if node.GetNthControlPointPositionStatus(index) == node.PositionDefined
            else None,
        )
        for index in range(node.GetNumberOfControlPoints())
    ]


def add_cranial_template() -> slicer.vtkMRMLMarkupsFiducialNode:
    scene = slicer.mrmlScene
    node: slicer.vtkMRMLMarkupsFiducialNode = scene.AddNewNodeByClass(
        "vtkMRMLMarkupsFiducialNode", scene.GenerateUniqueName(TEMPLATE_NAME)
    )
    with slicer.util.NodeModify(node):
        for name in LANDMARKS:
            index = node.AddControlPointWorld([0, 0, 0], name)
            node.SetNthControlPointDescription(index, describe_landmark(name))
            node.UnsetNthControlPointPosition(index)
        node.SetFixedNumberOfControlPoints(True)
    return node


def next_to_place(node: slicer.vtkMRMLMarkupsNode) -> int | None:
    """The point that Slicer would put down at the next click."""
    count, start = node.GetNumberOfControlPoints(), max(node.GetControlPointPlacementStartIndex(), 0)
    in_turn = [(start + step) % count for step in range(count)]
    for status in (node.PositionPreview, node.PositionUndefined):
        for index in in_turn:
            if node.GetNthControlPointPositionStatus(index) == status:
                return index
    return None
