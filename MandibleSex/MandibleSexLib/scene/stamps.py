"""A stamp tells whether a node has changed since a result was made from it, even in a reopened scene."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer
from vtk.util.numpy_support import vtk_to_numpy

from inference_core import InputError
from MandibleSexLib.scene.geometry import Voxels, placement, to_world, volume_voxels
from MandibleSexLib.scene.point_lists import points_of
from MandibleSexLib.scene.segments import labelmap_of, segment_surface, segment_voxels

SAME_PLACE_MM = 0.01
SAMPLED_VOXELS = 2_000_000


@dataclass(frozen=True)
class Stamp:
    content: int
    places: list[list[float]]  # saving a scene rounds them

    def matches(self, other: "Stamp | None") -> bool:
        if other is None or (self.content, len(self.places)) != (other.content, len(other.places)):
            return False
        return np.allclose(self.places, other.places, rtol=0, atol=SAME_PLACE_MM)


_EMPTY = Stamp(0, [])


def stamp_input(node: slicer.vtkMRMLDisplayableNode) -> Stamp:
    """Of a segmentation, only its place: its segment has a stamp of its own."""
    if isinstance(node, slicer.vtkMRMLModelNode):
        return _of_surface(node.GetPolyData(), node)
    if isinstance(node, slicer.vtkMRMLMarkupsNode):
        points = points_of(node)
        placed = ascii([(label, place is not None) for label, place in points])
        return Stamp(zlib.crc32(placed.encode()), [place for _, place in points if place])
    if not isinstance(node, slicer.vtkMRMLScalarVolumeNode):
        return Stamp(0, placement(node).tolist())
    try:
        voxels = volume_voxels(node)
    except InputError:
        return _EMPTY
    return _of_voxels(voxels, 1 if voxels.is_mask else round((voxels.array.size / SAMPLED_VOXELS) ** (1 / 3)))


def stamp_segment(node: slicer.vtkMRMLSegmentationNode, segment_id: str) -> Stamp:
    if labelmap_of(node, segment_id) is None:
        return _of_surface(segment_surface(node, segment_id), node)
    try:
        return _of_voxels(segment_voxels(node, segment_id), 1)
    except InputError:
        return _EMPTY


def _of_voxels(voxels: Voxels, stride: int) -> Stamp:
    every = slice(None, None, max(stride, 1))
    content = zlib.crc32(np.ascontiguousarray(voxels.array[every, every, every]).data)
    return Stamp(content, voxels.in_world(voxels.lattice(3, 3, 3)).tolist())


def _of_surface(surface: Any, node: slicer.vtkMRMLDisplayableNode) -> Stamp:
    """Blind to the order of the vertices, which saving changes."""
    if surface is None or not surface.GetNumberOfPoints():
        return _EMPTY
    points = vtk_to_numpy(surface.GetPoints().GetData()).astype(np.float32) + np.float32(0)  # no -0.0
    corners = vtk_to_numpy(surface.GetPolys().GetConnectivityArray())
    content = int((points.view(np.uint32) @ np.array([1, 3, 5], np.uint64))[corners].sum())
    return Stamp(content, to_world(node, np.reshape(surface.GetBounds(), (3, 2)).T).tolist())
