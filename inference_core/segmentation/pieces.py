"""The pieces of a predicted mandible. A lead is an image that is positive inside the bone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from inference_core.arrays import Floats
from inference_core.formats.grids import (
    bounds,
    box_around,
    crop_to_box,
    crop_to_content,
    image_like,
    index_to_physical,
    resample_box,
)
from inference_core.segmentation.runner import NOT_MANDIBLE

MIN_JAW_ML = 10.0
SPECK_ML = 0.2
FRAGMENT_GAP_MM = 8.0
FAR_MM = 5.0
PLACES_APART_MM = 2.0


@dataclass(frozen=True)
class Bone:
    """Pieces that lie next to each other."""

    lead: sitk.Image
    millilitres: float
    pieces: int
    left_out_ml: float  # in the other pieces, specks aside

    def box(self, margin_mm: float, axes: Floats | None = None) -> Floats:
        return box_around(bounds(crop_to_content(self.lead > 0), axes), margin_mm)

    def places(self) -> Floats:
        """(n, 3) positions spread through the bone."""
        inside = resample_box(self.lead, self.box(0), PLACES_APART_MM, -1)
        return index_to_physical(inside, np.argwhere(sitk.GetArrayViewFromImage(inside).T > 0))

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [f"The mandible was found in {self.pieces} pieces."] if self.pieces > 1 else []
        if self.left_out_ml:
            notes.append(
                f"{self.left_out_ml:.1f} ml of bone like mandible lies apart from it and was left out."
            )
        return tuple(f"{note} Check the segmentation." for note in notes)


def find_bones(image: sitk.Image, at_most: int = 1, min_ml: float = MIN_JAW_ML) -> list[Bone]:
    """The largest first."""
    if not (sitk.GetArrayViewFromImage(image) > 0).any():
        return []
    image = crop_to_box(image, box_around(bounds(crop_to_content(image > 0)), max(image.GetSpacing())))
    lead, spacing = sitk.GetArrayViewFromImage(image), np.array(image.GetSpacing())[::-1]
    voxel_ml = spacing.prod() / 1000
    pieces, _ = ndimage.label(lead > 0, np.ones((3, 3, 3)))
    solid = (np.bincount(pieces[pieces > 0], minlength=1) * voxel_ml >= SPECK_ML)[pieces]
    reach = np.rint(FRAGMENT_GAP_MM / spacing).astype(int) + 1
    groups = ndimage.label(ndimage.maximum_filter(solid, reach))[0] * solid
    sizes = np.bincount(groups[solid], minlength=1)
    return [
        Bone(
            image_like(image, np.where((pieces > 0) & (groups != group), np.float32(NOT_MANDIBLE), lead)),
            sizes[group] * voxel_ml,
            len(np.unique(pieces[groups == group])),
            (sizes.sum() - sizes[group]) * voxel_ml,
        )
        for group in np.argsort(-sizes)[:at_most]
        if sizes[group] * voxel_ml >= min_ml
    ]


class Agreement(NamedTuple):
    dice: float
    far_share: float  # of either bone, over `FAR_MM` from the other


def compare_bones(first: Bone, second: Bone) -> Agreement:
    boxes = np.concatenate([first.box(2), second.box(2)])
    box = np.array([boxes.min(0), boxes.max(0)])
    step = max(1.0, np.ptp(box, axis=0).max() / 200)
    masks = [sitk.GetArrayFromImage(resample_box(bone.lead, box, step, -1)) > 0 for bone in (first, second)]
    far = (
        np.mean(ndimage.distance_transform_edt(~one, step)[other] > FAR_MM)
        for one, other in (masks, masks[::-1])
    )
    return Agreement(2 * (masks[0] & masks[1]).sum() / np.sum(masks), max(far))
