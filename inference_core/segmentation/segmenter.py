"""Take the first scan that shows a whole jaw, and let the chosen segmenter draw it on the scan's grid."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from inference_core.anatomy.preparation import check_resolution, without_specks
from inference_core.errors import DamagedFileError, InputError
from inference_core.formats.grids import bounds, crop_to_box, crop_to_content, steady
from inference_core.formats.masks import name_labels
from inference_core.formats.scans import Scan, Scans
from inference_core.progress import Progress
from inference_core.segmentation.auto3dseg_run import check_agreement, run_auto3dseg
from inference_core.segmentation.builtin import BUILTIN_NAME, Finding, find_jaw
from inference_core.segmentation.calibration import RESCALED, calibrate
from inference_core.segmentation.coverage import find_flaws
from inference_core.segmentation.network import Network
from inference_core.segmentation.pieces import Bone, find_bones
from inference_core.segmentation.runner import draw_jaw

THICK_SLICE_MM = 1.5
MAX_SCAN_MM = (1200.0, 1200.0, 2600.0)
NO_JAW = "No mandible was found in the scan. It must be a CT that holds the whole jaw, chin to condyles."
NOT_CT = (
    "The image is not in Hounsfield units, and shows no mandible when read as a cone-beam CT. It may be an "
    "MRI, or a CT saved with a display window. Give a CT that holds the whole jaw."
)
UNCHECKED = "The built-in segmenter found no mandible, so it could not check Auto3DSeg's. Check it yourself."
NOT_WHOLE = "The bone found does not have the shape of a whole mandible."
DRY = "The mandible lies in air, as dry bone does. This is not validated: check the segmentation."


@dataclass(frozen=True)
class Segmentation:
    scan: sitk.Image
    mask: sitk.Image  # on the scan's grid
    structures: sitk.Image | None  # the whole head's named labels, if they were asked for
    between_slices: sitk.Image | None  # the jaw on a finer grid, where thick slices would leave steps
    segmenter: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Search:
    """What the built-in segmenter makes of one scan."""

    scan: Scan
    finding: Finding | None
    flaws: tuple[str, ...]

    @property
    def merit(self) -> tuple[bool, bool, bool]:
        return self.finding is not None, bool(self.finding and self.finding.is_whole), not self.flaws


def segment_scans(
    scans: Scans, auto3dseg: Network | None, whole_head: bool, to_measure: bool, progress: Progress
) -> Segmentation:
    """With `to_measure`, a scan that is too coarse or lacks part of the jaw is refused, not just noted."""
    search = _best_search(scans, to_measure, progress)
    scan, finding, flaws = search.scan, search.finding, search.flaws
    bone, is_dry = (finding.bone, finding.is_dry) if finding else (None, False)
    notes = [*scan.notes, *([DRY] if is_dry else []), *([] if finding else [UNCHECKED])]

    def refuse(*causes: str) -> InputError:
        return InputError(" ".join([*causes, *scan.notes]))

    if finding and not (finding.is_whole or flaws or to_measure):  # a jaw to measure is checked more closely
        notes.append(f"{NOT_WHOLE} Check the segmentation.")
    if finding and flaws and to_measure:
        raise refuse(*flaws)
    if auto3dseg:
        prediction = run_auto3dseg(auto3dseg, scan.image, finding, whole_head, progress)
        bone = next(iter(find_bones(prediction.mandible_lead)), None)
        if finding:
            check_agreement(bone, finding.bone)
            notes += finding.bone.notes  # they may concern what lies beyond Auto3DSeg's windows
    if bone is None:
        raise refuse(NO_JAW)
    jaw = without_specks(_draw(bone, scan.image))  # thick slices cut the tips off thin processes
    if auto3dseg:
        flaws = tuple(dict.fromkeys([*(flaws if finding else ()), *find_flaws(scan, jaw, is_dry)]))
    if flaws and to_measure:
        raise refuse(*flaws)

    mask = sitk.Image(scan.image.GetSize(), sitk.sitkUInt8)
    mask.CopyInformation(scan.image)
    mask = sitk.Paste(
        mask, jaw, jaw.GetSize(), [0, 0, 0], mask.TransformPhysicalPointToIndex(jaw.GetOrigin())
    )
    name_labels(mask, {1: "Mandible"})
    structures = None
    if auto3dseg and whole_head:
        others = sitk.Resample(prediction.labels, mask, interpolator=sitk.sitkNearestNeighbor)
        others = sitk.ChangeLabel(others, {auto3dseg.mandible_label: 0})
        structures = sitk.MaskNegated(others, mask, auto3dseg.mandible_label)
        name_labels(structures, auto3dseg.label_names)
    return Segmentation(
        scan.image,
        mask,
        structures,
        crop_to_content(bone.lead > 0) if max(steady(jaw.GetSpacing())) > THICK_SLICE_MM else None,
        auto3dseg.name if auto3dseg else BUILTIN_NAME,
        tuple(dict.fromkeys([*notes, *bone.notes, *flaws])),
    )


def _best_search(scans: Scans, to_measure: bool, progress: Progress) -> _Search:
    """The first with a whole jaw and no flaw, else the one that comes nearest."""
    best, refusals, passed_over = None, [], []
    for label, read in scans.readers.items():
        try:
            search = _search(read, to_measure, progress)
        except InputError as refusal:
            refusals.append(refusal)
            cause = "One of its files cannot be read." if isinstance(refusal, DamagedFileError) else refusal
            passed_over.append(f"Series {label} was passed over. {cause}")
            continue
        if all(search.merit):
            return replace(search, scan=replace(search.scan, notes=(*search.scan.notes, *passed_over)))
        if search.finding:
            passed_over.append(f"Series {label} was passed over. {(*search.flaws, NOT_WHOLE)[0]}")
        if best is None or search.merit > best.merit:
            best = search
    if best is None or (refusals and not best.finding):
        raise refusals[0]
    return best


def _search(read: Callable[[], Scan], to_measure: bool, progress: Progress) -> _Search:
    progress("Reading", 0)
    scan = read()
    extent = np.sort(np.ptp(bounds(scan.image), axis=0))
    if np.any(extent > MAX_SCAN_MM):
        raise InputError(f"The scan spans {extent[-1]:.0f} mm, more than a body. Check its voxel spacing.")
    if to_measure:
        check_resolution(scan.image)
    scan = calibrate(scan)
    finding = find_jaw(scan.image, progress)
    if finding is None and RESCALED in scan.notes:
        raise InputError(NOT_CT)
    if finding is None:
        return _Search(scan, None, (NO_JAW,))
    return _Search(scan, finding, find_flaws(scan, _draw(finding.bone, scan.image), finding.is_dry))


def _draw(bone: Bone, scan: sitk.Image) -> sitk.Image:
    return draw_jaw(bone.lead, crop_to_box(scan, bone.box(2)))
