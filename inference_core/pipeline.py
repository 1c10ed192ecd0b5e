"""The one path from any input to an estimate, shared by every front end."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING
from warnings import warn

import SimpleITK as sitk
from numpy.typing import ArrayLike

from inference_core.anatomy.distances import variables
from inference_core.errors import CheckWarning, InputError
from inference_core.formats.drafts import Draft, read_draft
from inference_core.formats.landmarks import check_landmarks, read_markups
from inference_core.formats.masks import read_label
from inference_core.formats.points import check_same_set
from inference_core.formats.recorded import Recorded
from inference_core.formats.scans import Scans
from inference_core.formats.specimens import Input, Source, as_recorded, read_specimen
from inference_core.measuring import Review, Segmenter, SegmenterName, measure_specimen
from inference_core.measuring_numbers import measure_numbers
from inference_core.methods.verdict import Rules
from inference_core.osteometry import excluded_keys
from inference_core.progress import Progress, silent
from inference_core.results import Estimate, Measured

if TYPE_CHECKING:
    from inference_core.methods.model import Model

NO_EDITS = "Typed values and landmarks take no exclusions or edits. Leave out what is not to be trusted."


def estimate(
    source: Input,
    *,
    model: "Model | str | Path | None" = None,
    segmenter: SegmenterName = "builtin",
    weights: str | Path | None = None,
    whole_head: bool = False,
    units: str | None = None,
    label: int | str | None = None,
    series: str | int | None = None,
    exclude: Iterable[str] = (),
    landmarks: Mapping[str, ArrayLike] | str | Path | None = None,
    draft: Draft | str | Path | None = None,
    scan: Source | None = None,
    prior_female: float = Rules.prior_female,
    threshold: float = Rules.threshold,
    own_population: bool = False,
    progress: Progress = silent,
) -> Estimate:
    """Estimate sex from a CT, a mandible mask, a mesh, values or landmarks. A refusal is an `InputError`.

    `weights` is a folder or zip for Auto3DSeg, `units` those of a mesh or landmarks, `label` the mandible's
    value or name in a mask, `series` the number or UID of a DICOM series, `exclude` the measurements or parts
    not to be trusted. `own_population` drops the allowance for differences between populations.

    `landmarks` replace those found. A mask may come with the `draft` of the result that it corrects, and
    with its `scan`, for the report's picture.
    """
    # Imported here so that measuring never waits for torch.
    from inference_core.methods.assessment import assess
    from inference_core.methods.model import Model, load_model, shipped_model

    rules, excluded = Rules(prior_female, threshold, own_population), excluded_keys(exclude)
    model = model if isinstance(model, Model) else load_model(model) if model else None
    if isinstance(source := as_recorded(source), Recorded):
        if excluded or landmarks or draft or scan is not None:
            raise InputError(NO_EDITS)
        measured, whole_jaw = measure_numbers(source, model.bone if model else None, units), None
        model = model or shipped_model(measured.bone)
        model.check_bone(measured.bone)
        if model.bone == "other":
            check_same_set(source.points, model.landmarks)
    else:
        (model := model or shipped_model("mandible")).check_bone("mandible")
        if isinstance(landmarks, str | Path):
            placed = read_markups(Path(landmarks))
        else:
            placed = check_landmarks((landmarks or {}).items())
        first = read_draft(Path(draft)) if isinstance(draft, str | Path) else draft
        review = Review(excluded, placed, first, scan)
        measured, whole_jaw = measure_specimen(
            source, Segmenter(segmenter, weights, whole_head), review, units, label, series, progress
        )
    progress("Estimating", 0)
    found = assess(
        model, whole_jaw, variables(measured.measurements, measured.distances), rules, measured.damaged
    )
    settings = asdict(rules) | {"exclude": sorted(excluded), "units": units, "label": read_label(label)}
    return Estimate.of(measured, found, model, settings)


def measure(
    source: Input,
    *,
    segmenter: SegmenterName = "builtin",
    weights: str | Path | None = None,
    units: str | None = None,
    label: int | str | None = None,
    series: str | int | None = None,
    exclude: Iterable[str] = (),
    progress: Progress = silent,
) -> Measured:
    """The landmarks and measurements alone, with the arguments of `estimate`."""
    review = Review(excluded := excluded_keys(exclude))
    if isinstance(source := as_recorded(source), Recorded):
        if excluded:
            raise InputError(NO_EDITS)
        return measure_numbers(source, None, units)
    return measure_specimen(source, Segmenter(segmenter, weights), review, units, label, series, progress)[0]


def segment(
    source: Source,
    *,
    segmenter: SegmenterName = "builtin",
    weights: str | Path | None = None,
    whole_head: bool = False,
    series: str | int | None = None,
    progress: Progress = silent,
) -> sitk.Image:
    """The mandible of a CT as 1 on 0, on the scan's grid; with `whole_head`, all of Auto3DSeg's labels.

    What the user should check is raised as a `CheckWarning`.
    """
    progress("Reading", 0)
    scans = read_specimen(source, series=series)
    if not isinstance(scans, Scans):
        raise InputError("The input is already a mask or a mesh. Only a CT can be segmented.")
    segmentation = Segmenter(segmenter, weights, whole_head).run(scans, False, progress)
    for note in segmentation.notes:
        warn(note, CheckWarning, stacklevel=2)
    return segmentation.mask if segmentation.structures is None else segmentation.structures
