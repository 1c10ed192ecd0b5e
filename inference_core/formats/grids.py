"""Voxel grids in physical space (LPS, millimetres)."""

from itertools import product

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from inference_core.arrays import Floats

AIR_HU = -1024


def index_to_physical(image: sitk.Image, indices: ArrayLike) -> Floats:
    """(n, 3) continuous indices, x first, as (n, 3) positions."""
    axes = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return np.asarray(np.asarray(indices) @ axes.T + image.GetOrigin())


def corners(image: sitk.Image) -> Floats:
    """The centres of the eight corner voxels."""
    return index_to_physical(image, list(product(*[(0, size - 1) for size in image.GetSize()])))


def bounds(image: sitk.Image) -> Floats:
    """(2, 3): the lowest and highest position along each patient axis."""
    positions = corners(image)
    return np.array([positions.min(0), positions.max(0)])


def crop_to_content(mask: sitk.Image) -> sitk.Image:
    """The smallest box around the non-zero voxels, of which there must be some."""
    voxels = sitk.GetArrayViewFromImage(mask)
    z, y, x = (np.flatnonzero(voxels.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1)))
    cropped: sitk.Image = mask[x[0] : x[-1] + 1, y[0] : y[-1] + 1, z[0] : z[-1] + 1]
    return cropped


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
