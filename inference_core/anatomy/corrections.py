"""Carry the analyst's corrections of a mask over to the jaw that was first measured."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import SimpleITK as sitk

from inference_core.anatomy.preparation import MAX_MASK_SPAN_MM, solid_pieces
from inference_core.errors import InputError
from inference_core.formats.drafts import Draft
from inference_core.formats.grids import bounds, crop_to_content, for_interpolation, index_to_physical

MIN_OVERLAP = 0.5  # of the smaller of the two
ANOTHER_JAW = "The mask is no correction of the mandible first drawn: it is another bone, or has been moved."


@dataclass(frozen=True)
class Correction:
    jaw: sitk.Image  # to be measured
    added_mm3: float = 0.0
    removed_mm3: float = 0.0


def correct(draft: Draft, mask: sitk.Image) -> Correction:
    """An unchanged mask gives the first result again, and a small change a small one."""
    mask = crop_to_content(mask)
    if np.ptp(bounds(mask), axis=0).max() > MAX_MASK_SPAN_MM:  # a stray click
        mask = crop_to_content(solid_pieces(mask))
    shared = _volume(_onto(mask, draft.mask) & draft.mask)
    if shared < MIN_OVERLAP * min(_volume(mask), _volume(draft.mask)):
        raise InputError(ANOTHER_JAW)
    before = _grown_over(draft.mask, mask)
    after = _onto(mask, before)
    added, removed = _volume(after > before), _volume(after < before)
    if not (added or removed):
        return Correction(draft.jaw)
    if draft.between_slices is None:
        return Correction(mask, added, removed)

    fine = _grown_over(draft.between_slices, mask)
    is_changed = _onto(sitk.BinaryDilate(after != before, [1] * 3, sitk.sitkBox), fine)
    by_hand = sitk.Resample(for_interpolation(mask, 1), fine)
    return Correction(sitk.MaskNegated(fine, is_changed) | ((by_hand > 0.5) & is_changed), added, removed)


def _volume(mask: sitk.Image) -> float:
    return float(np.count_nonzero(sitk.GetArrayViewFromImage(mask)) * np.prod(mask.GetSpacing()))


def _onto(mask: sitk.Image, grid: sitk.Image) -> sitk.Image:
    return sitk.Resample(mask, grid, interpolator=sitk.sitkNearestNeighbor)


def _grown_over(mask: sitk.Image, other: sitk.Image) -> sitk.Image:
    corners = index_to_physical(other, list(product(*[(-1, size) for size in other.GetSize()])))
    indices = np.array([mask.TransformPhysicalPointToIndex(corner) for corner in corners])
    below, above = (-indices.min(0)).clip(0), (indices.max(0) + 1 - mask.GetSize()).clip(0)
    grown: sitk.Image = sitk.ConstantPad(mask, below.tolist(), above.tolist())
    return grown
