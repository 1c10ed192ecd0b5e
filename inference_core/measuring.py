"""From a specimen, and the analyst's corrections of it, to its measurements."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import SimpleITK as sitk
from trimesh import Trimesh

from inference_core.anatomy.corrections import Correction, correct
from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.measurements import measure_pieces
from inference_core.anatomy.preparation import remains_from_mask, remains_from_mesh
from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.drafts import Draft
from inference_core.formats.fingerprints import fingerprint
from inference_core.formats.grids import bounds, box_around, crop_to_box, crop_to_content
from inference_core.formats.scans import Scans
from inference_core.formats.specimens import Mask, Source, read_specimen, whole_file
from inference_core.osteometry import KEYS, STABLE_MEASUREMENTS, in_words
from inference_core.progress import Progress
from inference_core.results import Measured

if TYPE_CHECKING:
    from inference_core.segmentation.segmenter import Segmentation

SegmenterName = Literal["builtin", "auto3dseg"]
SCAN_MARGIN_MM = 30.0


@dataclass(frozen=True)
class Segmenter:
    name: SegmenterName
    weights: str | Path | None
    whole_head: bool = False

    def run(self, scans: Scans, to_measure: bool, progress: Progress) -> "Segmentation":
        # Imported here so that a mesh or a mask never waits for MONAI.
        from inference_core.segmentation.auto3dseg import load_auto3dseg
        from inference_core.segmentation.segmenter import segment_scans

        if self.name not in ("builtin", "auto3dseg"):
            raise InputError(f"Unknown segmenter {self.name!r}. Use builtin or auto3dseg.")
        if self.name == "builtin" and (self.weights or self.whole_head):
            raise InputError("Weights and the whole-head option need the auto3dseg segmenter.")
        weights = Path(self.weights) if self.weights else None
        network = load_auto3dseg(weights) if self.name == "auto3dseg" else None
        return segment_scans(scans, network, self.whole_head, to_measure, progress)


@dataclass(frozen=True)
class Review:
    excluded: Collection[str]
    landmarks: Mapping[str, Floats] = field(default_factory=dict)
    draft: Draft | None = None
    scan: Source | None = None


def measure_specimen(
    source: Source,
    segmenter: Segmenter,
    review: Review,
    units: str | None,
    label: int | str | None,
    series: str | int | None,
    progress: Progress,
) -> tuple[Measured, Jaw | None]:
    """With the jaw, if it can be trusted as a whole."""
    progress("Reading", 0)
    specimen = read_specimen(source, label, series)
    if (review.draft or review.scan is not None) and not isinstance(specimen, Mask):
        raise InputError("A draft and a scan go with a mask, and the input is none.")
    if isinstance(specimen, Scans):
        shape: Trimesh | _Drawn = _segmented(source, segmenter.run(specimen, True, progress))
    else:
        shape = _given(source, specimen.image, review, series) if isinstance(specimen, Mask) else specimen
    progress("Building the surface", 0)
    if isinstance(shape, _Drawn):
        remains, identity = remains_from_mask(shape.correction.jaw), shape.draft.fingerprint
    else:
        remains, identity = remains_from_mesh(shape, units), fingerprint(whole_file(source) or shape)
    osteometry = measure_pieces(remains.pieces, review.excluded, review.landmarks)
    measured = Measured.from_remains(remains, osteometry, identity)
    if isinstance(shape, _Drawn):
        measured = shape.added_to(measured)
    measured = replace(measured, warnings=(*measured.warnings, *_unused(review, measured)))
    is_doubted = any(KEYS[key][0] in STABLE_MEASUREMENTS for key in review.excluded)
    return measured, None if is_doubted else remains.whole_jaw


def _unused(review: Review, measured: Measured) -> Iterator[str]:
    if names := [in_words(name) for name in review.landmarks if name not in measured.landmarks]:
        yield f"Landmarks placed on missing or damaged parts were not used: {', '.join(names)}."
    if review.scan is not None and measured.scan is None:
        yield "The mask's scan is no CT of the same place, so the report does not show it."


@dataclass(frozen=True)
class _Drawn:
    """A jaw of voxels, segmented here or given."""

    mask: sitk.Image
    draft: Draft
    correction: Correction
    scan: sitk.Image | None
    structures: sitk.Image | None = None

    def added_to(self, measured: Measured) -> Measured:
        added, removed = self.correction.added_mm3, self.correction.removed_mm3
        return replace(
            measured,
            warnings=(*self.draft.notes, *measured.warnings),
            edits=replace(measured.edits, added_mm3=added, removed_mm3=removed),
            segmenter=self.draft.segmenter,
            mask=self.mask,
            draft=self.draft,
            structures=self.structures,
            scan=self.scan,
        )


def _segmented(source: Source, found: "Segmentation") -> _Drawn:
    jaw, identity = crop_to_content(found.mask), fingerprint(whole_file(source) or found.scan)
    draft = Draft(jaw, found.between_slices, found.segmenter, found.notes, identity)
    return _Drawn(found.mask, draft, Correction(draft.jaw), _around(jaw, found.scan), found.structures)


def _given(source: Source, mask: sitk.Image, review: Review, series: str | int | None) -> _Drawn:
    jaw = crop_to_content(mask)
    scan = None if review.scan is None else _around(jaw, _read_scan(review.scan, series))
    if review.draft:
        return _Drawn(mask, review.draft, correct(review.draft, jaw), scan)
    draft = Draft(jaw, None, None, (), fingerprint(whole_file(source) or mask))
    return _Drawn(mask, draft, Correction(jaw), scan)


def _read_scan(source: Source, series: str | int | None) -> sitk.Image | None:
    scans = read_specimen(source, series=series)
    if not isinstance(scans, Scans):
        return None
    if len(scans.readers) > 1:
        raise InputError(f"The scan has the series {', '.join(scans.readers)}. Choose one with --series.")
    (read,) = scans.readers.values()
    return read().image


def _around(jaw: sitk.Image, scan: sitk.Image | None) -> sitk.Image | None:
    if scan is None:
        return None
    box = bounds(jaw)
    centre = scan.TransformPhysicalPointToIndex(box.mean(0))
    is_inside = all(0 <= index < size for index, size in zip(centre, scan.GetSize(), strict=True))
    return crop_to_box(scan, box_around(box, SCAN_MARGIN_MM)) if is_inside else None
