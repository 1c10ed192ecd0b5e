"""Find the jaw with the built-in network, then let the chosen segmenter draw it on the scan's grid."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.grids import (
    AIR_HU,
    bounds,
    box_around,
    crop_to_box,
    crop_to_content,
    image_like,
    resample_box,
)
from inference_core.formats.images import name_labels
from inference_core.progress import Progress
from inference_core.segmentation.builtin import coarsen, load_builtin, redraw_upright, trim_to_bone
from inference_core.segmentation.network import Network
from inference_core.segmentation.runner import NOT_MANDIBLE, TISSUE_HU, draw_jaw, run_network

MIN_JAW_ML = 10.0
SPECK_ML = 0.2
NOTEWORTHY_ML = 1.5
FRAGMENT_GAP_MM = 8.0
MARGIN_MM = 10.0
THICK_SLICE_MM = 1.5
HEAD_REACH_MM = 210.0  # from the jaw's centre to the farthest part of a large head
MAX_SCAN_MM = (1200.0, 1200.0, 2600.0)


@dataclass(frozen=True)
class Segmentation:
    mask: sitk.Image  # on the scan's grid, with named labels
    fine_jaw: sitk.Image  # drawn between thick slices too, which would leave steps on the surface
    segmenter: str
    notes: tuple[str, ...]
    touches_edge: bool


def segment_scan(
    scan: sitk.Image, auto3dseg: Network | None, whole_head: bool, progress: Progress
) -> Segmentation:
    extent = np.sort(np.ptp(bounds(scan), axis=0))
    if np.any(extent > MAX_SCAN_MM):
        raise InputError(f"The scan spans {extent[-1]:.0f} mm, more than a body. Check its voxel spacing.")
    network = load_builtin()
    coarse = coarsen(scan)
    lead, notes = _find_jaw(scan, coarse, progress)
    if auto3dseg is None:
        draw = trim_to_bone
    else:
        network, box = auto3dseg, _jaw_box(lead)
        if whole_head:
            box = _tissue_box(crop_to_box(coarse, box_around(box.mean(0), HEAD_REACH_MM)))
        prediction = run_network(network, scan, box, "Segmenting with Auto3DSeg", progress)
        lead, notes = _isolate_jaw(prediction.mandible_lead)
        draw = draw_jaw

    crop = crop_to_box(scan, _jaw_box(lead))
    jaw = fine_jaw = draw(lead, crop)
    if max(scan.GetSpacing()) > THICK_SLICE_MM:
        fine_jaw = draw(lead, resample_box(crop, bounds(crop), 1.0, AIR_HU))

    mask = sitk.Image(scan.GetSize(), sitk.sitkUInt8)
    mask.CopyInformation(scan)
    mask = sitk.Paste(
        mask, jaw, jaw.GetSize(), [0, 0, 0], scan.TransformPhysicalPointToIndex(jaw.GetOrigin())
    )
    voxels = sitk.GetArrayViewFromImage(mask)
    touches_edge = any(voxels.take([0, -1], axis).any() for axis in range(3))
    if whole_head:
        others = sitk.Resample(prediction.labels, scan, interpolator=sitk.sitkNearestNeighbor)
        others = sitk.ChangeLabel(others, {network.mandible_label: 0})
        mask = sitk.MaskNegated(others, mask, network.mandible_label)
    name_labels(mask, network.label_names if whole_head else {1: "Mandible"})
    return Segmentation(mask, fine_jaw, network.name, notes, touches_edge)


def _find_jaw(scan: sitk.Image, coarse: sitk.Image, progress: Progress) -> tuple[sitk.Image, tuple[str, ...]]:
    first = run_network(load_builtin(), coarse, _tissue_box(coarse), "Finding the mandible", progress)
    lead, notes = _isolate_jaw(first.mandible_lead)
    redrawn = redraw_upright(scan, lead > 0, progress)
    if _millilitres(redrawn) < 0.85 * _millilitres(lead):  # a fragment, whose pose was misjudged
        return lead, notes
    lead, later_notes = _isolate_jaw(redrawn)
    return lead, notes or later_notes


def _millilitres(lead: sitk.Image) -> float:
    return float((sitk.GetArrayViewFromImage(lead) > 0).sum() * np.prod(lead.GetSpacing()) / 1000)


def _jaw_box(lead: sitk.Image) -> Floats:
    return box_around(bounds(crop_to_content(lead > 0)), MARGIN_MM)


def _tissue_box(coarse: sitk.Image) -> Floats:
    """Around the bodies in the scan: erosion removes the couch's thin walls, masks and wires."""
    tissue = coarse > TISSUE_HU
    solid = image_like(coarse, ndimage.minimum_filter(sitk.GetArrayViewFromImage(tissue), 5))
    if not sitk.GetArrayViewFromImage(solid).any():
        return bounds(coarse)
    return box_around(bounds(crop_to_content(solid)), MARGIN_MM)


def _isolate_jaw(image: sitk.Image) -> tuple[sitk.Image, tuple[str, ...]]:
    """The mandible's lead with all but the largest piece and the fragments next to it wiped out."""
    lead, spacing = sitk.GetArrayFromImage(image), np.array(image.GetSpacing())[::-1]
    pieces, _ = ndimage.label(lead > 0, np.ones((3, 3, 3)))
    millilitres = np.bincount(pieces[pieces > 0], minlength=1) * spacing.prod() / 1000
    if millilitres.max() < MIN_JAW_ML:
        raise InputError(
            "No mandible was found in the scan. It must be a CT that holds the whole jaw, chin to condyles, "
            "of a head that lies roughly face up."
        )
    reach = 2 * np.ceil(FRAGMENT_GAP_MM / spacing).astype(int) + 1
    neighbours = np.unique(pieces[ndimage.maximum_filter(pieces == millilitres.argmax(), reach)])
    kept = np.isin(np.arange(len(millilitres)), neighbours) & (millilitres >= SPECK_ML)
    lead[(pieces > 0) & ~kept[pieces]] = NOT_MANDIBLE
    isolated = image_like(image, lead)
    left_out = millilitres[~kept & (millilitres >= NOTEWORTHY_ML)]
    if not len(left_out):
        return isolated, ()
    return isolated, (
        f"{len(left_out)} piece(s) like mandible, {left_out.sum():.0f} ml in all, lie apart from it and were "
        "left out. Check the segmentation.",
    )
