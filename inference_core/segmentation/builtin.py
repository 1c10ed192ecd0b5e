"""The segmenter that ships in the package: locate the jaw in any pose, outline it upright, refine it."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.grids import bounds, box_around, resample_box, steady
from inference_core.progress import Progress
from inference_core.segmentation.calibration import View
from inference_core.segmentation.network import load_builtin
from inference_core.segmentation.outliner import Outline, outline_jaw
from inference_core.segmentation.pieces import Bone, compare_bones, find_bones
from inference_core.segmentation.refiner import refine
from inference_core.segmentation.runner import run_network

BUILTIN_NAME = "builtin-2"
MAX_CANDIDATES = 6
MIN_CANDIDATE_ML = 6.0
SECOND_JAW_SHARE = 0.35  # of the first one's volume, at the least
MIN_FRAGMENT_DICE = 0.7
MAX_REFINED_PIXEL_MM = 2.5  # the coarsest that the refiner learned from
SAME_JAW_MM = 45.0
DRY_SURROUNDINGS_HU = -500


@dataclass(frozen=True)
class Finding:
    bone: Bone
    upright: Floats  # columns: the head's left, back and top
    is_dry: bool
    is_whole: bool


def find_jaw(scan: sitk.Image, progress: Progress) -> Finding | None:
    """In a calibrated scan."""
    for is_dry in (False, True):
        outlines: list[Outline] = []
        for candidate in _locate(View(scan, is_dry), progress):
            whole = (outline.bone.millilitres for outline in outlines if outline.pose.is_whole)
            if candidate.millilitres < SECOND_JAW_SHARE * max(whole, default=0):
                break
            view = View(scan, _lies_in_air(scan, candidate))
            if view.is_dry or not is_dry:  # immersed flesh looks like bone
                found = outline_jaw(view, candidate, progress)
                outlines += [outline for outline in found if _is_credible(outline, candidate)]
        if outlines:
            return _finish(outlines, progress)
    return None


def _locate(view: View, progress: Progress) -> list[Bone]:
    locator = load_builtin("locator")
    box = bounds(view.scan)
    box = box_around(box, (locator.window_mm - np.ptp(box, axis=0)).clip(0) / 2)
    prediction = run_network(
        locator, view.sample(box, locator.spacing_mm), box, "Finding the mandible", progress
    )
    return find_bones(prediction.mandible_lead, MAX_CANDIDATES, MIN_CANDIDATE_ML)


def _is_credible(outline: Outline, candidate: Bone) -> bool:
    """A fragment could be a collarbone, unless both networks draw it alike."""
    return outline.pose.is_whole or compare_bones(outline.bone, candidate).dice >= MIN_FRAGMENT_DICE


def _lies_in_air(scan: sitk.Image, bone: Bone) -> bool:
    box = bone.box(12)
    inside = resample_box(bone.lead, box, 2, -1) > 0
    shell = sitk.BinaryDilate(inside, [4] * 3) - sitk.BinaryDilate(inside, [2] * 3)
    around = sitk.GetArrayFromImage(resample_box(scan, box, 2, -1000))[sitk.GetArrayViewFromImage(shell) > 0]
    return bool(np.median(around) < DRY_SURROUNDINGS_HU)


def _finish(outlines: list[Outline], progress: Progress) -> Finding:
    best = max(outlines, key=lambda outline: outline.merit)
    others = [
        other for other in outlines if np.linalg.norm(other.pose.centre - best.pose.centre) > SAME_JAW_MM
    ]
    if any(other.pose.is_whole for other in others):
        raise InputError("The scan holds more than one mandible. Crop it to one.")
    bone = best.bone
    if sorted(steady(best.view.scan.GetSpacing()))[1] <= MAX_REFINED_PIXEL_MM:
        bone = next(iter(find_bones(refine(best.view, bone, best.pose.upright, progress))), bone)
    fragments = [] if best.pose.is_whole else [other.bone.millilitres for other in others]
    left_out = {bone.left_out_ml, best.bone.left_out_ml, *fragments}
    return Finding(
        replace(bone, left_out_ml=sum(left_out)), best.pose.upright, best.view.is_dry, best.pose.is_whole
    )
