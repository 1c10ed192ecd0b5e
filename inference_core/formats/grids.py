"""Voxel grids in physical space (LPS, millimetres)."""

from itertools import product

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from inference_core.arrays import Floats, Integers
from inference_core.errors import InputError

AIR_HU = -1024


def steady(values: ArrayLike) -> Floats:
    """Without the rounding errors in which readers of one file differ, and which would decide a tie."""
    return np.asarray(np.round(np.asarray(values, float), 4))


def index_to_physical(image: sitk.Image, indices: ArrayLike) -> Floats:
    """(n, 3) continuous indices, x first, as (n, 3) positions."""
    axes = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return np.asarray(np.asarray(indices) @ axes.T + image.GetOrigin())


def physical_to_index(image: sitk.Image, positions: Floats) -> Floats:
    axes = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return np.asarray((positions - image.GetOrigin()) @ np.linalg.inv(axes).T)


def bounds(image: sitk.Image, axes: Floats | None = None) -> Floats:
    """(2, 3): the lowest and highest voxel centre along the columns of `axes` (default: LPS)."""
    corners = index_to_physical(image, list(product(*[(0, size - 1) for size in image.GetSize()])))
    positions = corners if axes is None else corners @ axes
    return np.array([positions.min(0), positions.max(0)])


def box_around(place: Floats, margin: float | Floats) -> Floats:
    """The (2, 3) box that reaches `margin` beyond a point or a box."""
    low, high = np.broadcast_to(place, (2, 3))
    return np.array([low - margin, high + margin])


def image_like(grid: sitk.Image, voxels: np.ndarray) -> sitk.Image:
    """`voxels` (z, y, x) in the place of `grid`."""
    image = sitk.GetImageFromArray(voxels)
    image.CopyInformation(grid)
    return image


def crop_to_content(mask: sitk.Image) -> sitk.Image:
    """The smallest box around the non-zero voxels."""
    voxels = sitk.GetArrayViewFromImage(mask)
    if not len(z := np.flatnonzero(voxels.any(axis=(1, 2)))):
        raise InputError("The mask is empty: no mandible was found.")
    shadow = np.asarray(voxels[z[0] : z[-1] + 1].any(0))
    y, x = np.flatnonzero(shadow.any(1)), np.flatnonzero(shadow.any(0))
    return _cropped(mask, np.array([x[0], y[0], z[0]]), np.array([x[-1], y[-1], z[-1]]) + 1)


def _cropped(image: sitk.Image, start: Integers, stop: Integers) -> sitk.Image:
    """Twenty times quicker than slicing the image."""
    cropped: sitk.Image = sitk.RegionOfInterest(image, (stop - start).tolist(), start.tolist())
    return cropped


def for_interpolation(mask: sitk.Image, margin: int) -> sitk.Image:
    """Cropped, with `margin` empty voxels around it. Whole numbers would be interpolated down to 0."""
    padded = sitk.ConstantPad(crop_to_content(mask), [margin] * 3, [margin] * 3)
    shares: sitk.Image = sitk.Cast(padded, sitk.sitkFloat32)
    return shares


def resample_box(
    image: sitk.Image, box: Floats, spacing: ArrayLike, outside: float, axes: Floats | None = None
) -> sitk.Image:
    """Interpolate onto a grid that fills `box`, given along the columns of `axes` (default: LPS)."""
    axes = np.eye(3) if axes is None else axes
    step = np.broadcast_to(spacing, 3).astype(float)
    size = np.ceil((box[1] - box[0]) / step - 1e-3).astype(int) + 1
    return sitk.Resample(
        image,
        size.tolist(),
        interpolator=sitk.sitkLinear,
        outputOrigin=(axes @ box[0]).tolist(),
        outputSpacing=step.tolist(),
        outputDirection=axes.ravel().tolist(),
        defaultPixelValue=outside,
    )


def crop_to_box(image: sitk.Image, box: Floats, axes: Floats | None = None) -> sitk.Image:
    """The voxels needed to interpolate anywhere in `box`, which must overlap the image."""
    corners = np.array(list(product(*box.T))) @ (np.eye(3) if axes is None else axes).T
    indices = steady([image.TransformPhysicalPointToContinuousIndex(corner) for corner in corners])
    start = (np.floor(indices.min(0)) - 1).clip(0).astype(int)
    stop = (np.ceil(indices.max(0)) + 2).clip(max=image.GetSize()).astype(int)
    return _cropped(image, start, stop)


def resample_scan(scan: sitk.Image, box: Floats, spacing: float, axes: Floats | None = None) -> sitk.Image:
    """Like `resample_box`, but finer voxels are averaged rather than skipped, which keeps thin bone."""
    crop = crop_to_box(scan, box_around(box, spacing), axes)
    factors = np.rint(spacing / steady(crop.GetSpacing())).clip(1, crop.GetSize()).astype(int)
    averaged = sitk.Clamp(sitk.BinShrink(crop, factors.tolist()), sitk.sitkFloat32, AIR_HU)
    return resample_box(averaged, box, spacing, AIR_HU, axes)
