"""Whether a scan shows the whole of the jaw that was found in it."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from inference_core.formats.conventions import PADDING_HU
from inference_core.formats.grids import index_to_physical
from inference_core.formats.scans import Scan

EDGE_REACH_MM = 0.8
MAX_GAP_MM = 6.5  # one missing slice of 3 mm
BLANK_BELOW_HU = -900
CUT_BY_EDGE = (
    "The mandible touches the edge of the scan, so part of it is missing. "
    "Use a scan that holds the whole jaw, chin to condyles."
)


def find_flaws(scan: Scan, jaw: sitk.Image, is_dry: bool) -> tuple[str, ...]:
    """Why the jaw cannot be measured. It is 1 on 0, on a part of the scan's grid."""
    flaws = [CUT_BY_EDGE] if _touches_edge(scan.image, jaw, is_dry) else []
    if scan.slices:
        indices = np.argwhere(sitk.GetArrayViewFromImage(jaw))[:, ::-1]
        depths = index_to_physical(jaw, indices) @ scan.slices.normal
        gap = scan.slices.widest_gap(depths.min() - EDGE_REACH_MM, depths.max() + EDGE_REACH_MM)
        if gap > MAX_GAP_MM:
            flaws.append(
                f"Slices are missing: a gap of {gap:.0f} mm crosses the jaw. Export the whole series again."
            )
    return tuple(flaws)


def _touches_edge(scan: sitk.Image, jaw: sitk.Image, is_dry: bool) -> bool:
    """The edge of the grid, or of the field of view within it."""
    reach = np.ceil(EDGE_REACH_MM / np.array(scan.GetSpacing())).astype(int).tolist()
    padded = sitk.ConstantPad(jaw, reach, reach)
    grown = ndimage.maximum_filter(sitk.GetArrayViewFromImage(padded), 2 * np.array(reach[::-1]) + 1) > 0
    around = sitk.Resample(
        scan, padded, sitk.Transform(), sitk.sitkNearestNeighbor, PADDING_HU, sitk.sitkInt16
    )
    voxels = sitk.GetArrayViewFromImage(around)
    outside = voxels == PADDING_HU
    # Many scanners fill the outside with plain air. Real air has noise, and seldom touches a fleshed jaw.
    if not is_dry and scan[0, 0, 0] < BLANK_BELOW_HU and scan[0, 0, 0] in voxels[grown]:
        outside |= ndimage.grey_opening(voxels == scan[0, 0, 0], 4)
    return bool((grown & outside).any())
