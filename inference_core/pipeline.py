"""The one path from any input to an estimate, shared by every front end."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal
from warnings import warn

import SimpleITK as sitk
from trimesh import Trimesh

from inference_core.anatomy.measurements import find_landmarks, measure
from inference_core.anatomy.preparation import check_resolution, jaw_from_mask, jaw_from_mesh
from inference_core.errors import CheckWarning, InputError
from inference_core.formats.specimens import Mask, Scan, Source, read_specimen
from inference_core.methods.pointnet.model import METHOD, PointNetModel, load_model
from inference_core.progress import Progress, silent
from inference_core.results import Estimate

if TYPE_CHECKING:
    from inference_core.segmentation.segmenter import Segmentation

SegmenterName = Literal["builtin", "auto3dseg"]
CUT_BY_EDGE = "The mandible touches the edge of the scan, so part of it is missing."
ATYPICAL = "The jaw is unlike both sexes of the reference sample, so no call is made."


def estimate(
    source: Source,
    *,
    model: PointNetModel | str | Path | None = None,
    segmenter: SegmenterName = "builtin",
    weights: str | Path | None = None,
    units: str | None = None,
    label: int | None = None,
    progress: Progress = silent,
) -> Estimate:
    """Estimate sex from a CT, a mandible mask or a mesh. Raises `InputError` on a refusal.

    `weights` is a folder or zip for Auto3DSeg, `units` those of a mesh, `label` the mandible's in a mask.
    """
    progress("Reading", 0)
    model = model if isinstance(model, PointNetModel) else load_model(model)
    specimen = read_specimen(source, label)
    warnings, segmenter_name = [model.caveat], None
    mask = specimen.image if isinstance(specimen, Mask) else None
    if isinstance(specimen, Scan):
        check_resolution(specimen.image)
        segmentation = _segment(specimen, segmenter, weights, False, progress)
        if segmentation.touches_edge:
            raise InputError(f"{CUT_BY_EDGE} Use a scan that holds the whole jaw, chin to condyles.")
        warnings += [*specimen.notes, *segmentation.notes]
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
    progress: Progress = silent,
) -> sitk.Image:
    """The mandible of a CT as 1 on 0, on the scan's grid; with `whole_head`, all of Auto3DSeg's labels.

    What the user should check is raised as a `CheckWarning`.
    """
    progress("Reading", 0)
    scan = read_specimen(source)
    if not isinstance(scan, Scan):
        raise InputError("The input is already a mask or a mesh. Only a CT can be segmented.")
    segmentation = _segment(scan, segmenter, weights, whole_head, progress)
    for note in (*scan.notes, *segmentation.notes, *([CUT_BY_EDGE] if segmentation.touches_edge else [])):
        warn(note, CheckWarning, stacklevel=2)
    return segmentation.mask


def _segment(
    scan: Scan, segmenter: SegmenterName, weights: str | Path | None, whole_head: bool, progress: Progress
) -> "Segmentation":
    # Imported here so that a mesh or a mask never waits for MONAI.
    from inference_core.segmentation.auto3dseg import load_auto3dseg
    from inference_core.segmentation.segmenter import segment_scan

    if segmenter == "auto3dseg":
        return segment_scan(
            scan.image, load_auto3dseg(Path(weights) if weights else None), whole_head, progress
        )
    if segmenter != "builtin":
        raise InputError(f"Unknown segmenter {segmenter!r}. Use builtin or auto3dseg.")
    if weights or whole_head:
        raise InputError("Weights and the whole-head option need the auto3dseg segmenter.")
    return segment_scan(scan.image, None, False, progress)
