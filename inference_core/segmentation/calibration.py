"""Bring a scan's grey values to Hounsfield units, and dry bone into flesh."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from inference_core.arrays import Floats
from inference_core.formats.conventions import PADDING_HU
from inference_core.formats.grids import resample_scan
from inference_core.formats.images import sample_voxels
from inference_core.formats.scans import Scan

AIR, FAT, SOFT_TISSUE, CORTEX = -1000.0, -30.0, 40.0, 1400.0
AIR_TOLERANCE_HU = 130.0
FLESH_HU = (-170.0, 130.0)  # fat or muscle may be the commoner
FLESH_THICKNESS_MM = 24.0  # no dry skull is solid over this distance
RESCALED = (
    "The scan is not in Hounsfield units, as is usual for cone-beam CT, and was rescaled. "
    "This is not validated: check the segmentation."
)


@dataclass(frozen=True)
class View:
    """A calibrated scan as the built-in networks see it. They know bone only in flesh."""

    scan: sitk.Image
    is_dry: bool

    def sample(self, box: Floats, spacing: float, axes: Floats | None = None) -> sitk.Image:
        sampled = resample_scan(self.scan, box, spacing, axes)
        return immerse(sampled) if self.is_dry else sampled


def immerse(scan: sitk.Image) -> sitk.Image:
    """Air becomes soft tissue, and cortex stays cortex."""
    immersed: sitk.Image = sitk.Cast(scan, sitk.sitkFloat32) * 0.58 + 620
    return immersed


def calibrate(scan: Scan) -> Scan:
    """The same scan if it is in Hounsfield units, else one with its air and its flesh or bone put right."""
    sample = sample_voxels(scan.image)
    voxels = sitk.GetArrayFromImage(sample).astype(np.float32)
    # A corner's value may be air, or may only fill the space around the field of view.
    values = voxels[(voxels != voxels[0, 0, 0]) & (voxels != PADDING_HU)]
    dark, bright = np.percentile(values, [0.5, 99.9]) if len(values) else (0, 0)
    if dark == bright:
        return scan
    has_air = np.mean(np.abs(voxels - AIR) < AIR_TOLERANCE_HU) > 0.005 and bright > 0
    commonest = _commonest(values, AIR / 2 if has_air else dark + 0.12 * (bright - dark), bright)
    if FLESH_HU[0] < commonest < FLESH_HU[1] and (has_air or dark < FAT):
        return scan

    air = float(np.median(values[values <= dark + 0.2 * max(commonest - dark, 0)]))
    body = voxels > (air + commonest) / 2
    size = np.rint(FLESH_THICKNESS_MM / np.array(sample.GetSpacing())[::-1]).clip(2).astype(int)
    if commonest > air and ndimage.minimum_filter(body, size, mode="constant").any():
        slope = (SOFT_TISSUE - AIR) / (commonest - air)
    elif has_air or commonest <= air:
        return scan
    else:
        slope = (CORTEX - AIR) / (float(np.percentile(voxels[body], 85)) - air)
    rescaled = sitk.ShiftScale(scan.image, AIR / slope - air, slope, sitk.sitkInt16)
    if np.any(voxels == PADDING_HU):
        rescaled = sitk.Mask(rescaled, scan.image != PADDING_HU, PADDING_HU)
    return replace(scan, image=rescaled, notes=(*scan.notes, RESCALED))


def _commonest(values: Floats, low: float, high: float) -> float:
    counts, edges = np.histogram(values, 200, (low, high))
    return float(edges[ndimage.gaussian_filter1d(counts, 2, mode="constant").argmax()])
