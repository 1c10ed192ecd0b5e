"""The one path from any input to an estimate, shared by every front end."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal
from warnings import warn

import SimpleITK as sitk
from trimesh import Trimesh

from inference_core.anatomy.measurements import find_landmarks, measure
from inference_core.anatomy.preparation import jaw_from_mask, jaw_from_mesh
from inference_core.errors import CheckWarning, InputError
from inference_core.formats.scans import Scans
from inference_core.formats.specimens import Mask, Source, read_specimen
from inference_core.methods.pointnet.model import METHOD, PointNetModel, load_model
from inference_core.progress import Progress, silent
from inference_core.results import Estimate

if TYPE_CHECKING:
    from inference_core.segmentation.segmenter import Segmentation

SegmenterName = Literal["builtin", "auto3dseg"]
ATYPICAL = "The jaw is unlike both sexes of the reference sample, so no call is made."


def estimate(
    source: Source,
    *,
    model: PointNetModel | str | Path | None = None,
    segmenter: SegmenterName = "builtin",
    weights: str | Path | None = None,
    units: str | None = None,
    label: int | None = None,
    series: str | int | None = None,
    progress: Progress = silent,
) -> Estimate:
    """Estimate sex from a CT, a mandible mask or a mesh. Raises `InputError` on a refusal.

    `weights` is a folder or zip for Auto3DSeg, `units` those of a mesh, `label` the mandible's in a mask,
    `series` the number or UID of a DICOM series.
    """
    progress("Reading", 0)
    model = model if isinstance(model, PointNetModel) else load_model(model)
    specimen = read_specimen(source, label, series)
    warnings, segmenter_name = [model.caveat], None
    mask = specimen.image if isinstance(specimen, Mask) else None
    if isinstance(specimen, Scans):
        segmentation = _segment(specimen, segmenter, weights, progress, to_measure=True)
        warnings += segmentation.notes
        mask, segmenter_name = segmentation.mask, segmentation.segmenter
        specimen = Mask(segmentation.fine_jaw)

    progress("Building the surface", 0)
    jaw, notes = (
        jaw_from_mesh(specimen, units) if isinstance(specimen, Trimesh) else jaw_from_mask(specimen.image)
    )
    landmarks = find_landmarks(jaw)
    progress("Estimating", 0)
    verdict, saliency = model.predict(jaw)
    return Estimate(
        sex=verdict.sex,
        p_female=verdict.p_female,
        interval=verdict.interval,
        typicality=verdict.typicality,
        measurements=measure(landmarks),
        warnings=(*warnings, *notes, *([ATYPICAL] if verdict.is_atypical else [])),
        method=METHOD,
        model=model.name,
        segmenter=segmenter_name,
        surface=jaw.surface,
        saliency=saliency,
        landmarks={name: jaw.from_frame(position) for name, position in landmarks.items()},
        to_anatomical_frame=jaw.registration.to_frame,
        mask=mask,
    )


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
