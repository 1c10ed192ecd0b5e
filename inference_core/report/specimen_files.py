"""The files that are saved for one result."""

from pathlib import Path

from inference_core.arrays import Floats
from inference_core.formats.drafts import write_draft
from inference_core.formats.images import write_image
from inference_core.formats.landmarks import write_markups
from inference_core.formats.meshes import write_vtk
from inference_core.report.sign_off import SignOff
from inference_core.results import Estimate, Measured

SPECIMEN_FILES = (
    "mask.seg.nrrd",
    "draft.npz",
    "surface.vtk",
    "landmarks.mrk.json",
    "saliency.png",
    "report.html",
)


def write_specimen_files(result: Measured, sign_off: SignOff, folder: Path) -> None:
    mask, draft, surface, landmarks, picture, report = (folder / name for name in SPECIMEN_FILES)
    if result.mask is not None:
        write_image(result.mask if result.structures is None else result.structures, mask)
    if result.draft:
        write_draft(result.draft, draft)
    if result.surface is not None:
        write_vtk(result.surface, _saliency_maps(result), surface)
        write_markups(result.landmarks, landmarks)
    if isinstance(result, Estimate):
        # Imported here so that measuring never waits for matplotlib.
        from inference_core.report.case_report import render_report
        from inference_core.report.pictures import Pictures

        pictures = Pictures(result)
        if summary := pictures.summary():
            summary.savefig(picture, dpi=110)
        report.write_bytes(render_report(result, pictures, sign_off))


def _saliency_maps(result: Measured) -> dict[str, Floats]:
    if isinstance(result, Estimate) and result.saliency is not None and result.signed_saliency is not None:
        return {"Saliency": result.saliency, "SignedSaliency": result.signed_saliency}
    return {}
