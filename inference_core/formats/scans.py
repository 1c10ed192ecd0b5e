"""A CT as it was read, with what is known of the places that it does not show."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import SimpleITK as sitk

from inference_core.arrays import Floats
from inference_core.formats.conventions import PADDING_HU
from inference_core.formats.grids import image_like

DARKEST_AIR_HU, BRIGHTEST_HU = -1100, 3071


@dataclass(frozen=True)
class Slices:
    """Where the scanner's own slices lie, before any were interpolated."""

    normal: Floats
    depths: Floats  # ascending

    def widest_gap(self, low: float, high: float) -> float:
        crossed = (self.depths[1:] > low) & (self.depths[:-1] < high)
        return float(np.diff(self.depths)[crossed].max(initial=0))


@dataclass(frozen=True)
class Scan:
    image: sitk.Image  # `PADDING_HU` outside the field of view
    notes: tuple[str, ...] = ()
    slices: Slices | None = None


@dataclass(frozen=True)
class Scans:
    """One person's CTs, the most promising first. Each is read only when it is called for."""

    readers: Mapping[str, Callable[[], Scan]]  # by the series' label


def mark_padding(image: sitk.Image) -> sitk.Image:
    """Give `PADDING_HU` to an impossible value that fills a corner, as outside a round field of view."""
    voxels = sitk.GetArrayViewFromImage(image)
    for corner in product((0, -1), repeat=3):
        value, inward = voxels[corner], tuple(slice(-2, None) if end else slice(2) for end in corner)
        if DARKEST_AIR_HU <= value <= BRIGHTEST_HU or value == PADDING_HU or np.any(voxels[inward] != value):
            continue
        if value == (voxels.min() if value < 0 else voxels.max()):
            signed = voxels.astype(np.promote_types(voxels.dtype, np.int16))
            signed[voxels == value] = PADDING_HU
            return image_like(image, signed)
    return image
