"""The values and limits that a scan's writer and reader share. Slicer's own process imports this."""

from collections.abc import Sequence
from math import prod

from inference_core.errors import InputError

POSITIONS_FIELD = "MandibleSex_SlicePositions"
PADDING_HU = -3024
MAX_VOXELS = 2_500_000_000
MAX_UNPACKED_BYTES = 10_000_000_000


def check_voxel_count(size: Sequence[int], bytes_each: int = 2) -> None:
    if prod(size) > MAX_VOXELS:
        raise InputError(
            f"The image has {prod(size):,} voxels; the limit is {MAX_VOXELS:,}. Crop it to the head."
        )
    if prod(size) * bytes_each > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The image unpacks to {prod(size) * bytes_each / 1e9:.0f} GB; the limit is "
            f"{MAX_UNPACKED_BYTES / 1e9:.0f} GB. Crop it to the head."
        )
