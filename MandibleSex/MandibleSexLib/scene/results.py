"""The command's files as a case's nodes."""

import json
from colorsys import hsv_to_rgb
from pathlib import Path
from typing import Any

import slicer

from inference_core.osteometry import LINES, in_words
from MandibleSexLib.scene import views
from MandibleSexLib.scene.case import Case
from MandibleSexLib.scene.files import read_into
from MandibleSexLib.scene.landmarks import Positions, place
from MandibleSexLib.scene.segments import MANDIBLE_TERMINOLOGY, choose_mandible, labelmap_of
from MandibleSexLib.scene.tables import RECORD_ATTRIBUTE

MANDIBLE_COLOUR = (222 / 255, 198 / 255, 101 / 255)


def read_surface(folder: Path) -> Any:
    read_into(model := slicer.vtkMRMLModelNode(), slicer.vtkMRMLModelStorageNode(), folder / "surface.vtk")
    return model.GetPolyData()


def add_segmentation(
    folder: Path, volume: slicer.vtkMRMLDisplayableNode
) -> tuple[slicer.vtkMRMLSegmentationNode, str]:
    """With the mandible's ID. A failure leaves no node."""
    node: slicer.vtkMRMLSegmentationNode = _add("vtkMRMLSegmentationNode", f"{volume.GetName()} mandible")
    try:
        read_into(node, slicer.vtkMRMLSegmentationStorageNode(), folder / "mask.seg.nrrd")
        segment_id = choose_mandible(node, "")
    except (OSError, ValueError):
        slicer.mrmlScene.RemoveNode(node)
        raise
    node.SetNodeReferenceID(node.GetReferenceImageGeometryReferenceRole(), volume.GetID())
    # Segment Editor paints only within this grid.
    grid = slicer.vtkSegmentationConverter.SerializeImageGeometry(labelmap_of(node, segment_id))
    node.GetSegmentation().SetConversionParameter("Reference image geometry", grid)
    node.CreateDefaultDisplayNodes()
    for index, each in enumerate(others := node.GetSegmentation().GetSegmentIDs()):
        node.GetSegmentation().GetSegment(each).SetColor(
            *hsv_to_rgb(0.25 + 0.8 * index / len(others), 0.5, 0.85)
        )
    mandible = node.GetSegmentation().GetSegment(segment_id)
    mandible.SetColor(*MANDIBLE_COLOUR)
    mandible.SetTerminology(MANDIBLE_TERMINOLOGY)
    return node, segment_id


def put_table(case: Case) -> None:
    if case.table is None:
        case.table = _add("vtkMRMLTableNode", f"{case.record['input']} sex estimate")
    assert case.table
    case.table.SetAttribute(RECORD_ATTRIBUTE, json.dumps(case.record))


def put_nodes(case: Case, surface: Any, landmarks: Positions) -> None:
    """Nodes that the case has are updated, so that the user's changes to their names and looks remain."""
    name = case.record["input"]
    if case.model is None:
        case.model = views.style_surface(_add("vtkMRMLModelNode", f"{name} surface"))
    put_table(case)
    if case.landmarks is None:
        case.landmarks = views.style_landmarks(_add("vtkMRMLMarkupsFiducialNode", f"{name} landmarks"))
    assert case.model and case.landmarks
    case.model.SetAndObserveTransformNodeID(None)  # the surface is in world coordinates
    case.model.SetAndObservePolyData(surface)
    _put_lines(case)
    place(case.landmarks, landmarks)
    _gather(case)


def _put_lines(case: Case) -> None:
    lines, measured = case.lines, case.record["measurements"]
    for key in LINES:
        if key in measured and key not in lines:
            line = views.style_line(_add("vtkMRMLMarkupsLineNode", in_words(key).capitalize(), False))
            case.link_line(key, line)
        elif key in lines and key not in measured:
            slicer.mrmlScene.RemoveNode(lines[key])


def _gather(case: Case) -> None:
    """In one folder of the Data module."""
    hierarchy = slicer.vtkMRMLSubjectHierarchyNode.GetSubjectHierarchyNode(slicer.mrmlScene)
    top = hierarchy.GetSceneItemID()
    own: list[slicer.vtkMRMLNode | None] = [case.model, case.table, case.landmarks, *case.lines.values()]
    own += [case.segmentation] if case.segmentation and case.segmentation is not case.input else []
    parents = {
        node: hierarchy.GetItemParent(item) for node in own if (item := hierarchy.GetItemByDataNode(node))
    }
    folder = next((parent for parent in parents.values() if parent != top), None)
    if folder is None:
        folder = hierarchy.CreateFolderItem(top, f"{case.record['input']} estimate")
        hierarchy.SetItemExpanded(folder, False)
    for node in own:
        if parents.get(node, top) == top:
            hierarchy.CreateItem(folder, node)


def _add(kind: str, name: str, is_unique: bool = True) -> Any:
    scene = slicer.mrmlScene
    return scene.AddNewNodeByClass(kind, scene.GenerateUniqueName(name) if is_unique else name)
