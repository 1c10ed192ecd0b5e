"""Run Auto3DSeg where the built-in segmenter found the jaw, and let the two check each other."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.grids import (
    bounds,
    box_around,
    crop_to_box,
    crop_to_content,
    image_like,
    resample_scan,
)
from inference_core.progress import Progress
from inference_core.segmentation.builtin import Finding
from inference_core.segmentation.network import Network
from inference_core.segmentation.pieces import FAR_MM, Bone, compare_bones
from inference_core.segmentation.runner import TISSUE_HU, Prediction, grid_spacing, run_network

STAGE = "Segmenting with Auto3DSeg"
UPSTREAM_OVERLAP = 0.625
JAW_MARGIN_MM = 2.0
MARGIN_MM = 10.0
HEAD_REACH_MM = 210.0  # from the jaw's centre to the farthest part of a large head
HEAD_HEIGHT_MM = 300.0
MAX_TURN_DEGREES = 30.0
MIN_DICE = 0.7
MAX_FAR_SHARE = 0.15  # of either jaw; tooth crowns, which one may include, stay under it


def run_auto3dseg(
    network: Network, scan: sitk.Image, finding: Finding | None, whole_head: bool, progress: Progress
) -> Prediction:
    axes: Floats = np.eye(3)
    if finding is None:
        box = _tissue_box(scan, bounds(scan), axes)
        box[0, 2] = max(box[0, 2], box[1, 2] - HEAD_HEIGHT_MM)
    else:
        if np.trace(finding.upright) < 1 + 2 * np.cos(np.radians(MAX_TURN_DEGREES)):
            axes = finding.upright
        box = finding.bone.box(JAW_MARGIN_MM, axes)
        if not whole_head:
            body = upstream_crop(scan)
            box = _upstream_windows(network, body, box, axes)
            return run_network(
                network, body, box, STAGE, progress, axes, UPSTREAM_OVERLAP, finding.bone.places()
            )
        box = _tissue_box(scan, box_around(box.mean(0), HEAD_REACH_MM), axes)
    return run_network(network, scan, box, STAGE, progress, axes)


def upstream_crop(scan: sitk.Image) -> sitk.Image:
    """The extension's own: ten voxels around all that is denser than water."""
    return crop_to_box(scan, box_around(bounds(crop_to_content(scan > 0)), 9 * np.array(scan.GetSpacing())))


def _upstream_windows(network: Network, body: sitk.Image, jaw_box: Floats, axes: Floats) -> Floats:
    """The box of those of the extension's windows whose centres lie in the jaw's box.

    A strided network draws another boundary when its window moves by a few voxels.
    """
    size, spacing = np.array(network.config["roi_size"]), grid_spacing(network, body, axes)
    window, step = (size - 1) * spacing, np.floor(size * (1 - UPSTREAM_OVERLAP)) * spacing
    first, last = bounds(body, axes)
    is_reversed = np.array([True, True, False]) & network.config.get("orientation_ras", False)
    anchor = np.where(is_reversed, last - window, first)
    low, high = (jaw_box - window / 2 - anchor) / step
    steps = np.sort([np.ceil(low), np.floor(high)], 0)
    starts = anchor + step * np.where(is_reversed, steps.clip(max=0), steps.clip(min=0))
    return np.array([starts[0], starts[1] + window])


def check_agreement(theirs: Bone | None, ours: Bone) -> None:
    if theirs is None:
        cause = "Auto3DSeg finds no mandible where the built-in segmenter does"
    else:
        dice, far = compare_bones(theirs, ours)
        if dice >= MIN_DICE and far <= MAX_FAR_SHARE:
            return
        cause = f"Dice is {dice:.2f}, and {far:.0%} of one jaw lies over {FAR_MM:.0f} mm from the other"
    raise InputError(
        f"The two segmenters disagree: {cause}. Segment with the built-in one, check and correct its mask, "
        "and estimate from that."
    )


def _tissue_box(scan: sitk.Image, box: Floats, axes: Floats) -> Floats:
    """Around the bodies in `box`: erosion removes the couch's thin walls, masks and wires."""
    tissue = resample_scan(scan, box, 3.0, axes) > TISSUE_HU
    solid = ndimage.minimum_filter(sitk.GetArrayViewFromImage(tissue), 4)
    if solid.any():
        tissue = image_like(tissue, solid)
    if not sitk.GetArrayViewFromImage(tissue).any():
        return box
    return box_around(bounds(crop_to_content(tissue), axes), MARGIN_MM)
