"""Where a node's content lies in the world (RAS, millimetres), through all its parent transforms."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import slicer
import vtk
from numpy.typing import ArrayLike, NDArray
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from inference_core import InputError
from inference_core.arrays import Floats

FLIP_LPS_RAS = np.array([-1.0, -1.0, 1.0])


@dataclass(frozen=True)
class Voxels:
    array: NDArray[Any]  # (k, j, i)
    index_to_node: Floats  # (4, 4)
    node: slicer.vtkMRMLDisplayableNode
    is_mask: bool

    @property
    def size(self) -> tuple[int, ...]:
        return self.array.shape[::-1]

    def in_world(self, indices: ArrayLike) -> Floats:
        return to_world(
            self.node, np.asarray(indices) @ self.index_to_node[:3, :3].T + self.index_to_node[:3, 3]
        )

    def values_at(self, positions: Floats) -> NDArray[Any]:
        """The nearest voxels, to positions in the node's own coordinates."""
        i, j, k = self._nearest(positions).T
        return np.asarray(self.array[k, j, i])

    def around(self, other: "Voxels", margin_mm: float) -> "Voxels":
        indices = self._nearest(from_world(self.node, other.in_world(other.lattice(2, 2, 2))))
        margin = np.ceil(margin_mm / np.linalg.norm(self.index_to_node[:3, :3], axis=0)).astype(int)
        start, stop = (indices.min(0) - margin).clip(0), indices.max(0) + margin + 1
        index_to_node = self.index_to_node.copy()
        index_to_node[:3, 3] += index_to_node[:3, :3] @ start
        return replace(
            self, array=self.array[tuple(map(slice, start, stop))[::-1]], index_to_node=index_to_node
        )

    def _nearest(self, positions: Floats) -> NDArray[np.int_]:
        indices = np.linalg.solve(self.index_to_node[:3, :3], (positions - self.index_to_node[:3, 3]).T)
        return np.asarray(np.rint(indices.T).astype(int).clip(0, np.array(self.size) - 1))

    def lattice(self, *counts: int) -> Floats:
        """Evenly spread indices, i varying fastest."""
        steps = [np.linspace(0, size - 1, count) for size, count in zip(self.size, counts, strict=True)]
        return np.stack(np.meshgrid(*steps[::-1], indexing="ij")[::-1], -1).reshape(-1, 3)


def volume_voxels(volume: slicer.vtkMRMLScalarVolumeNode) -> Voxels:
    image = volume.GetImageData()
    if image is None or image.GetPointData().GetScalars() is None or not image.GetNumberOfPoints():
        raise InputError(f"The volume {volume.GetName()} is empty.")
    if image.GetNumberOfScalarComponents() != 1:
        raise InputError(f"The volume {volume.GetName()} has several values in each voxel, so it is no CT.")
    volume.GetIJKToRASMatrix(matrix := vtk.vtkMatrix4x4())
    is_mask = isinstance(volume, slicer.vtkMRMLLabelMapVolumeNode)
    return Voxels(array_of(image), slicer.util.arrayFromVTKMatrix(matrix), volume, is_mask)


def array_of(image: Any) -> NDArray[Any]:
    return np.asarray(vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1]))


def transform_to_world(node: slicer.vtkMRMLDisplayableNode) -> Any:
    transform = vtk.vtkGeneralTransform()
    if parent := node.GetParentTransformNode():
        parent.GetTransformToWorld(transform)
    return transform


def to_world(node: slicer.vtkMRMLDisplayableNode, positions: Floats) -> Floats:
    return _transformed(transform_to_world(node), positions)


def from_world(node: slicer.vtkMRMLDisplayableNode, positions: Floats) -> Floats:
    return _transformed(transform_to_world(node).GetInverse(), positions)


def _transformed(transform: Any, positions: Floats) -> Floats:
    before, after = vtk.vtkPoints(), vtk.vtkPoints()
    before.SetData(numpy_to_vtk(np.ascontiguousarray(positions, float), deep=True))
    after.SetDataTypeToDouble()
    transform.TransformPoints(before, after)
    return np.array(vtk_to_numpy(after.GetData()))


def placement(node: slicer.vtkMRMLDisplayableNode) -> Floats:
    """Where its parent transforms take a few fixed positions."""
    return to_world(node, np.array(list(product((-100.0, 0.0, 100.0), repeat=3))))
