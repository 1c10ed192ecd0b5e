"""A volume out of the scene, and a result into it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import slicer
import vtk

from inference_core.report.presentation import SALIENCY_COLOURS, describe

MANDIBLE_TERMINOLOGY = (
    "Segmentation category and type - 3D Slicer General Anatomy list"
    "~SCT^123037004^Anatomical Structure~SCT^91609006^Mandible~^^~Anatomic codes - DICOM master list~^^~^^"
)
MANDIBLE_COLOUR = (222 / 255, 198 / 255, 101 / 255)
RECORD_ATTRIBUTE = "MandibleSex.Result"


@dataclass(frozen=True)
class Result:
    record: Mapping[str, Any]  # the command's JSON line
    segmentation: slicer.vtkMRMLSegmentationNode
    model: slicer.vtkMRMLModelNode
    table: slicer.vtkMRMLTableNode


def export_volume(volume: slicer.vtkMRMLScalarVolumeNode, path: Path) -> None:
    """As it is shown: parent transforms hold the corrections for gantry tilt and uneven slices."""
    if volume.GetImageData() is None:
        raise ValueError(f"The volume {volume.GetName()} is empty.")
    copy = slicer.vtkMRMLScalarVolumeNode()
    copy.CopyContent(volume, True)
    parent = volume.GetParentTransformNode()
    if parent and parent.IsTransformToWorldLinear():  # needs no resampling
        matrix = vtk.vtkMatrix4x4()
        parent.GetMatrixTransformToWorld(matrix)
        copy.ApplyTransformMatrix(matrix)
    elif parent:
        to_world = vtk.vtkGeneralTransform()
        parent.GetTransformToWorld(to_world)
        copy.ApplyTransform(to_world)
    # Slicer's readers leave rounding errors, and the least of them can move the estimate by 0.01.
    copy.SetOrigin([round(coordinate, 9) for coordinate in copy.GetOrigin()])
    storage = slicer.vtkMRMLNRRDStorageNode()
    storage.SetFileName(str(path))
    storage.SetUseCompression(False)
    if not storage.WriteData(copy):
        raise OSError(f"Cannot write the volume to {path.parent}. The disk may be full.")


def add_result(record: Mapping[str, Any], folder: Path) -> Result:
    """A failure leaves the scene as it was."""
    segmentation, model = slicer.vtkMRMLSegmentationNode(), slicer.vtkMRMLModelNode()
    table = _make_table(record)
    has_saliency = bool(record["saliency_by_region"])  # a damaged jaw has none
    nodes = {
        "mandible": segmentation,
        "saliency" if has_saliency else "surface": model,
        "sex estimate": table,
    }
    for kind, node in nodes.items():
        node.SetName(slicer.mrmlScene.GenerateUniqueName(f"{record['input']} {kind}"))
        slicer.mrmlScene.AddNode(node)
    try:
        _read(model, slicer.vtkMRMLModelStorageNode(), folder / "surface.vtk")
        _read(segmentation, slicer.vtkMRMLSegmentationStorageNode(), folder / "mask.seg.nrrd")
    except OSError:
        for node in nodes.values():
            slicer.mrmlScene.RemoveNode(node)
        raise
    _show_segment(segmentation)
    model.CreateDefaultDisplayNodes()
    model.GetDisplayNode().SetColor(*SALIENCY_COLOURS[0])
    if has_saliency:
        _show_saliency(model)
    return Result(record, segmentation, model, table)


def _read(node: slicer.vtkMRMLStorableNode, storage: slicer.vtkMRMLStorageNode, path: Path) -> None:
    """The storage node stays out of the scene: its file is about to be deleted."""
    storage.SetFileName(str(path))
    if not storage.ReadData(node):
        raise OSError(f"Cannot read the result {path.name}.")


def _make_table(record: Mapping[str, Any]) -> slicer.vtkMRMLTableNode:
    table = slicer.vtkMRMLTableNode()
    for title, cells in zip(("Item", "Value"), zip(*describe(record), strict=True), strict=True):
        column = vtk.vtkStringArray()
        column.SetName(title)
        for cell in cells:
            column.InsertNextValue(cell)
        table.AddColumn(column)
    table.SetUseColumnTitleAsColumnHeader(True)
    table.SetLocked(True)
    table.SetAttribute(RECORD_ATTRIBUTE, json.dumps(record))
    return table


def _show_segment(node: slicer.vtkMRMLSegmentationNode) -> None:
    segment = node.GetSegmentation().GetNthSegment(0)
    segment.SetName("Mandible")
    segment.SetColor(*MANDIBLE_COLOUR)
    segment.SetTag(segment.GetTerminologyEntryTagName(), MANDIBLE_TERMINOLOGY)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetVisibility3D(False)  # it would cover the saliency


def _show_saliency(model: slicer.vtkMRMLModelNode) -> None:
    colours = slicer.vtkMRMLProceduralColorNode()
    colours.SetName(slicer.mrmlScene.GenerateUniqueName("Saliency colours"))
    colours.SetType(colours.User)
    colours.SetHideFromEditors(False)  # so that the Save dialog lists it
    for step, colour in enumerate(SALIENCY_COLOURS):
        colours.GetColorTransferFunction().AddRGBPoint(step / (len(SALIENCY_COLOURS) - 1), *colour)
    slicer.mrmlScene.AddNode(colours)

    display = model.GetDisplayNode()
    display.SetActiveScalar("Saliency", vtk.vtkAssignAttribute.POINT_DATA)
    display.SetAndObserveColorNodeID(colours.GetID())
    display.SetScalarRangeFlag(display.UseManualScalarRange)
    display.SetScalarRange(0, 1)
    display.SetScalarVisibility(True)
    display.SetAmbient(0.25)
    display.SetDiffuse(0.8)

    legend = slicer.modules.colors.logic().AddDefaultColorLegendDisplayNode(model)
    legend.SetTitleText("Saliency")
    legend.SetLabelFormat("%.2f")
    legend.SetSize(0.1, 0.35)
    legend.SetVisibility(True)
