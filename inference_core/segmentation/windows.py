"""Where a network's windows go, in voxels."""

from collections.abc import Sequence
from itertools import compress, product
from math import ceil

import numpy as np

from inference_core.arrays import Floats

MIN_OVERLAP = 0.25
BLEND_SD = 0.125  # of the window's size, as in MONAI's Gaussian blending
MIN_SAY_KEPT = 0.9

Corner = tuple[int, int, int]


def window_starts(length: int, window: int, overlap: float = MIN_OVERLAP) -> list[int]:
    """The fewest evenly spread windows that cover `length` with enough overlap."""
    count = 1 + ceil((length - window) / (window * (1 - overlap)))
    return [round(start) for start in np.linspace(0, length - window, count)]


def covering_windows(shape: Sequence[int], size: Sequence[int], overlap: float) -> list[Corner]:
    """From the lowest layer up."""
    xs, ys, zs = map(window_starts, shape, size, [overlap] * 3)
    return [(x, y, z) for z, x, y in product(zs, xs, ys)]


def windows_with_a_say(windows: Sequence[Corner], size: Sequence[int], places: Floats) -> list[Corner]:
    """The least weighty go first, as long as every place keeps `MIN_SAY_KEPT` of its weight in the blend."""
    offsets = (places - np.reshape(windows, (-1, 1, 3)) + 0.5) / size - 0.5
    weights = np.exp(-0.5 * np.square(offsets / BLEND_SD).sum(2))
    shares, is_kept = weights / weights.sum(0), np.ones(len(windows), bool)
    for window in np.argsort(shares.sum(1)):
        is_kept[window] = False
        is_kept[window] = np.any(is_kept @ shares < MIN_SAY_KEPT)
    return list(compress(windows, is_kept))
