"""The one path from any input to an estimate, shared by every front end."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from warnings import warn

import SimpleITK as sitk
from trimesh import Trimesh

from inference_core.anatomy.measurements import measure_pieces
from inference_core.anatomy.preparation import remains_from_mask, remains_from_mesh
from inference_core.errors import CheckWarning, InputError
from inference_core.formats.fingerprints import fingerprint
from inference_core.formats.scans import Scans
from inference_core.formats.specimens import Mask, Source, read_specimen, whole_file
from inference_core.formats.typed_values import read_typed_values
from inference_core.methods.assessment import assess
from inference_core.methods.model import Model, load_model
from inference_core.methods.verdict import Rules
from inference_core.osteometry import KEYS, STABLE_MEASUREMENTS, excluded_keys
from inference_core.progress import Progress, silent
from inference_core.results import Estimate, Measured

if TYPE_CHECKING:
    from inference_core.anatomy.jaw import Jaw
    from inference_core.segmentation.segmenter import Segmentation

SegmenterName = Literal["builtin", "auto3dseg"]


def estimate(
    source: Source | Mapping[str, float | str | None],
    *,
    model: Model | str | Path | None = None,
    segmenter: SegmenterName = "builtin",
    weights: str | Path | None = None,
    units: str | None = None,
    label: int | None = None,
    series: str | int | None = None,
    exclude: Iterable[str] = (),
    prior_female: float = Rules.prior_female,
    threshold: float = Rules.threshold,
    own_population: bool = False,
    progress: Progress = silent,
) -> Estimate:
    """Estimate sex from a CT, a mandible mask, a mesh or typed values. Raises `InputError` on a refusal.

    `weights` is a folder or zip for Auto3DSeg, `units` those of a mesh, `label` the mandible's in a mask,
    `series` the number or UID of a DICOM series, `exclude` the measurements or parts not to be trusted.
    `own_population` drops the allowance for jaw size differing between populations.
    """
    rules, excluded = Rules(prior_female, threshold, own_population), excluded_keys(exclude)
    model = model if isinstance(model, Model) else load_model(model)
    if isinstance(source, Mapping):
        if excluded or units not in (None, "mm"):
            raise InputError("Typed values are in millimetres and degrees, and take no exclusions.")
        values = read_typed_values(source.items())
        measured = Measured(measurements=values, absent={}, landmarks={}, fingerprint=fingerprint(values))
        whole_jaw = None
    else:
        measured, whole_jaw = _measure(source, segmenter, weights, units, label, series, excluded, progress)
    progress("Estimating", 0)
    found = assess(model, whole_jaw, measured.measurements, rules, measured.damaged)
    settings = asdict(rules) | {"exclude": sorted(excluded), "units": units, "label": label}
    return Estimate.of(measured, found, model, settings)


def measure(
    source: Source,
    *,
    segmenter: SegmenterName = "builtin",
    weights: str | Path | None = None,
    units: str | None = None,
    label: int | None = None,
    series: str | int | None = None,
    exclude: Iterable[str] = (),
    progress: Progress = silent,
) -> Measured:
    """The landmarks and measurements alone, with the arguments of `estimate`."""
    return _measure(source, segmenter, weights, units, label, series, excluded_keys(exclude), progress)[0]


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
    segmentation = _segment(scans, segmenter, weights, progress, whole_head=whole_head)
    for note in segmentation.notes:
        warn(note, CheckWarning, stacklevel=2)
    return segmentation.mask


def _measure(
    source: Source,
    segmenter: SegmenterName,
    weights: str | Path | None,
    units: str | None,
    label: int | None,
    series: str | int | None,
    excluded: Collection[str],
    progress: Progress,
) -> tuple[Measured, "Jaw | None"]:
    """With the jaw, if it can be trusted as a whole."""
    progress("Reading", 0)
    specimen, segmentation = read_specimen(source, label, series), None
    if isinstance(specimen, Scans):
        segmentation = _segment(specimen, segmenter, weights, progress, to_measure=True)
        specimen = Mask(segmentation.fine_jaw)
    progress("Building the surface", 0)
    shape = specimen.image if isinstance(specimen, Mask) else specimen
    remains = remains_from_mesh(shape, units) if isinstance(shape, Trimesh) else remains_from_mask(shape)
    identity = fingerprint(whole_file(source) or (segmentation.scan if segmentation else shape))
    measured = Measured.from_remains(remains, measure_pieces(remains.pieces, excluded), identity)
    if segmentation:
        measured = measured.with_segmentation(segmentation)
    elif isinstance(specimen, Mask):
        measured = replace(measured, mask=specimen.image)
    is_doubted = any(KEYS[key][0] in STABLE_MEASUREMENTS for key in excluded)
    return measured, None if is_doubted else remains.whole_jaw


def _segment(
    scans: Scans,
    segmenter: SegmenterName,
    weights: str | Path | None,
    progress: Progress,
    whole_head: bool = False,
    to_measure: bool = False,
) -> "Segmentation":
    # Imported here so that a mesh or a mask never waits for MONAI.
    from inference_core.segmentation.auto3dseg import load_auto3dseg
    from inference_core.segmentation.segmenter import segment_scans

    if segmenter not in ("builtin", "auto3dseg"):
        raise InputError(f"Unknown segmenter {segmenter!r}. Use builtin or auto3dseg.")
    if segmenter == "builtin" and (weights or whole_head):
        raise InputError("Weights and the whole-head option need the auto3dseg segmenter.")
    network = load_auto3dseg(Path(weights) if weights else None) if segmenter == "auto3dseg" else None
    return segment_scans(scans, network, whole_head, to_measure, progress)
