"""The mandible among a segmentation's segments."""

from typing import Any

import numpy as np
import slicer
import vtk

from inference_core import InputError
from inference_core.formats.segment_names import mandible_among
from MandibleSexLib.scene.geometry import Voxels, array_of, from_world

MANDIBLE_TERMINOLOGY = (
    "Segmentation category and type - 3D Slicer General Anatomy list"
    "~SCT^123037004^Anatomical Structure~SCT^91609006^Mandible~^^~Anatomic codes - DICOM master list~^^~^^"
)
LABELMAP = "Binary labelmap"
MISFIT_HU = 100  # of the mean inside the segment, which is about 900 on bone


def segment_names(node: slicer.vtkMRMLSegmentationNode) -> dict[str, str]:
    """By ID."""
    segmentation = node.GetSegmentation()
    return {each: segmentation.GetSegment(each).GetName() or "" for each in segmentation.GetSegmentIDs()}


def find_mandible(node: slicer.vtkMRMLSegmentationNode) -> str | None:
    """Its ID, or None where a choice is left."""
    segment, names = node.GetSegmentation().GetSegment, segment_names(node)
    return mandible_among({each: (name, segment(each).GetTerminology()) for each, name in names.items()})


def find_segment(node: slicer.vtkMRMLSegmentationNode, wanted: str) -> str | None:
    """`wanted` is an ID, a name, or empty for the mandible."""
    names = segment_names(node)
    meant = [wanted] if wanted in names else [each for each in names if names[each] == wanted]
    return (meant[0] if len(meant) == 1 else None) if wanted else find_mandible(node)


def choose_mandible(node: slicer.vtkMRMLSegmentationNode, wanted: str) -> str:
    if not (names := segment_names(node)):
        raise InputError(f"The segmentation {node.GetName()} has no segments.")
    if found := find_segment(node, wanted):
        return found
    raise InputError(f"Choose the segment that is the mandible. There are: {', '.join(names.values())}.")


def labelmap_of(node: slicer.vtkMRMLSegmentationNode, segment_id: str) -> Any | None:
    """None if the segment is kept as a surface or as contours."""
    segmentation = node.GetSegmentation()
    is_of_voxels = segmentation.GetSourceRepresentationName() == LABELMAP
    return segmentation.GetSegment(segment_id).GetRepresentation(LABELMAP) if is_of_voxels else None


def segment_voxels(node: slicer.vtkMRMLSegmentationNode, segment_id: str) -> Voxels:
    """As 1 on 0, cropped. Segments share their label maps, and their surfaces are smoothed for display."""
    segment, labelmap = node.GetSegmentation().GetSegment(segment_id), labelmap_of(node, segment_id)
    labels = np.zeros((0, 0, 0)) if labelmap is None or labelmap.IsEmpty() else array_of(labelmap)
    k = np.flatnonzero([(plane == segment.GetLabelValue()).any() for plane in labels])
    if labelmap is None or not len(k):
        raise InputError(f"The segment {segment.GetName()} is empty.")
    inside = labels[k[0] : k[-1] + 1] == segment.GetLabelValue()
    j, i = (np.flatnonzero(inside.any(others)) for others in ((0, 2), (0, 1)))
    labelmap.GetImageToWorldMatrix(matrix := vtk.vtkMatrix4x4())
    index_to_node = slicer.util.arrayFromVTKMatrix(matrix)
    first = np.array([i[0], j[0], k[0]]) + labelmap.GetExtent()[::2] - 1
    index_to_node[:3, 3] += index_to_node[:3, :3] @ first
    cropped = np.pad(inside[:, j[0] : j[-1] + 1, i[0] : i[-1] + 1], 1).astype(np.uint8)
    return Voxels(cropped, index_to_node, node, True)


def segment_surface(node: slicer.vtkMRMLSegmentationNode, segment_id: str) -> Any:
    """In the node's own coordinates."""
    surface = vtk.vtkPolyData()
    slicer.vtkSlicerSegmentationsModuleLogic.GetSegmentClosedSurfaceRepresentation(
        node, segment_id, surface, False
    )
    return surface


def reference_volume(node: slicer.vtkMRMLSegmentationNode) -> slicer.vtkMRMLScalarVolumeNode | None:
    volume = node.GetNodeReference(node.GetReferenceImageGeometryReferenceRole())
    return volume if isinstance(volume, slicer.vtkMRMLScalarVolumeNode) and volume.GetImageData() else None


def check_shares_correction(jaw: Voxels, scan: Voxels) -> None:
    """Some segmenters ignore the transform that corrects a scan's tilt, and so draw a sheared jaw."""
    transform = scan.node.GetParentTransformNode()
    if transform is None or transform.IsTransformToWorldLinear() or jaw.node.GetParentTransformNode():
        return
    inside = np.argwhere(jaw.array)[:, ::-1]
    as_shown = jaw.in_world(inside[:: 1 + len(inside) // 2000])
    honouring, ignoring = (
        scan.values_at(places).mean() for places in (from_world(scan.node, as_shown), as_shown)
    )
    if ignoring - honouring > MISFIT_HU:
        raise InputError(
            f"The segment was drawn without the scan's transform, {transform.GetName()}, so it is distorted. "
            "In the Data module, put the segmentation under that transform, or estimate from the CT."
        )
