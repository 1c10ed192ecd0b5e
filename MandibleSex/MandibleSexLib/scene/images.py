"""Voxels as a NRRD file in world coordinates, a slab at a time, so that Slicer stays responsive."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import vtk
from numpy.typing import NDArray
from vtk.util.numpy_support import numpy_to_vtk

from inference_core.arrays import Floats
from inference_core.formats.conventions import PADDING_HU, POSITIONS_FIELD, check_voxel_count
from MandibleSexLib.scene.geometry import FLIP_LPS_RAS, Voxels, array_of, transform_to_world
from MandibleSexLib.steps import Steps

STAGE = "Copying the input"
COPIED_AT_ONCE, RESAMPLED_AT_ONCE = 10_000_000, 500_000  # voxels
PROBES = 13  # along each side of a slice
RIGID_MM = 0.02
_NRRD_TYPES = {"float32": "float", "float64": "double"}


def writing_image(voxels: Voxels, path: Path) -> Steps[None]:
    """`path` ends in .nhdr. The voxels are resampled only if a transform bends the slices themselves."""
    check_voxel_count(voxels.size)
    grid, size, slabs, fields = voxels.index_to_node, voxels.size, _copied(voxels), {}
    if min(size) > 1 and (voxels.node.GetParentTransformNode() or not _is_square(grid[:3, :3])):
        grid, probes = _affine_through(voxels), voxels.lattice(PROBES, PROBES, size[2])
        places = voxels.in_world(probes)
        straying = (places - probes @ grid[:3, :3].T - grid[:3, 3]).reshape(size[2], -1, 3)
        is_affine = np.abs(straying).max() < RIGID_MM
        moves_whole_slices = np.ptp(straying, axis=1).max() < RIGID_MM and _is_square(grid[:3, :2])
        if moves_whole_slices and not voxels.is_mask and not (is_affine and _is_square(grid[:3, :3])):
            # Gantry tilt or uneven slices, which the command then treats as it does their DICOM.
            fields[POSITIONS_FIELD] = json.dumps((places[:: PROBES**2] * FLIP_LPS_RAS).round(5).tolist())
        elif not is_affine:
            grid, size = _square_grid(grid, places)
            slabs = _resampled(voxels, grid, size)

    written = 0
    with path.with_suffix(".raw").open("wb") as file:
        for slab in slabs:
            file.write(np.ascontiguousarray(slab).data)
            written += len(slab)
            yield STAGE, written / size[2]
    path.write_text(_header(path, slab.dtype.name, size, grid, fields), encoding="ascii", newline="\n")


def _affine_through(voxels: Voxels) -> Floats:
    """From index to world, through the first voxel and the far ends of its three edges."""
    last = np.array(voxels.size) - 1
    origin, *ends = voxels.in_world([(0, 0, 0), *np.diag(last)])
    grid = np.eye(4)
    grid[:3, :3], grid[:3, 3] = (np.array(ends) - origin).T / last, origin
    return grid


def _is_square(steps: Floats) -> bool:
    axes = steps / np.linalg.norm(steps, axis=0)
    return bool(np.abs(axes.T @ axes - np.eye(axes.shape[1])).max() < 1e-4)


def _square_grid(near: Floats, places: Floats) -> tuple[Floats, tuple[int, ...]]:
    """With square corners, as like `near` as that allows, and holding all `places`."""
    axes, triangle = np.linalg.qr(near[:3, :3])
    steps = axes * np.diag(triangle)
    indices = np.linalg.solve(steps, (places - near[:3, 3]).T).round(2)
    first, last = np.floor(indices.min(1)), np.ceil(indices.max(1))
    grid = np.eye(4)
    grid[:3, :3], grid[:3, 3] = steps, near[:3, 3] + steps @ first
    size = tuple((last - first + 1).astype(int).tolist())
    check_voxel_count(size)
    return grid, size


def _copied(voxels: Voxels) -> Iterator[NDArray[Any]]:
    depth = max(COPIED_AT_ONCE // voxels.array[0].size, 1)
    return (voxels.array[start : start + depth] for start in range(0, len(voxels.array), depth))


def _resampled(voxels: Voxels, grid: Floats, size: tuple[int, ...]) -> Iterator[NDArray[Any]]:
    image = vtk.vtkImageData()
    image.SetDimensions(voxels.size)
    image.GetPointData().SetScalars(numpy_to_vtk(voxels.array.ravel()))
    to_source = vtk.vtkGeneralTransform()
    to_source.Concatenate(np.linalg.inv(voxels.index_to_node).ravel())
    to_source.Concatenate(transform_to_world(voxels.node).GetInverse())
    to_source.Concatenate(grid.ravel())
    reslice = vtk.vtkImageReslice()
    reslice.SetInputData(image)
    reslice.SetResliceTransform(to_source)
    reslice.SetOutputOrigin(0, 0, 0)
    reslice.SetOutputSpacing(1, 1, 1)
    if not voxels.is_mask:
        reslice.SetInterpolationModeToLinear()
        reslice.SetOutputScalarType(vtk.VTK_SHORT if voxels.array.dtype == np.int16 else vtk.VTK_FLOAT)
        reslice.SetBackgroundLevel(PADDING_HU)
    depth = max(RESAMPLED_AT_ONCE // (size[0] * size[1]), 1)
    for start in range(0, size[2], depth):
        reslice.SetOutputExtent(0, size[0] - 1, 0, size[1] - 1, start, min(start + depth, size[2]) - 1)
        reslice.UpdateWholeExtent()
        yield array_of(reslice.GetOutput())


def _header(path: Path, kind: str, size: tuple[int, ...], grid: Floats, fields: dict[str, str]) -> str:
    *steps, origin = (f"({','.join(map(repr, (column * FLIP_LPS_RAS).tolist()))})" for column in grid[:3].T)
    lines = [
        "NRRD0004",
        f"type: {_NRRD_TYPES.get(kind, kind)}",
        "dimension: 3",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, size))}",
        f"space directions: {' '.join(steps)}",
        f"space origin: {origin}",
        "kinds: domain domain domain",
        f"endian: {sys.byteorder}",
        "encoding: raw",
        f"data file: {path.with_suffix('.raw').name}",
        *(f"{name}:={value}" for name, value in fields.items()),
    ]
    return "\n".join([*lines, ""])
