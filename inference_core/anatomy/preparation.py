"""From a mask or a mesh of any origin to a whole, aligned jaw in millimetres, or a refusal."""

import numpy as np
import SimpleITK as sitk
from trimesh import Trimesh

from inference_core.anatomy.completeness import check_whole
from inference_core.anatomy.jaw import Jaw, align_jaw
from inference_core.anatomy.surface import mask_to_mesh, outer_surfaces, sample_surface
from inference_core.errors import InputError
from inference_core.formats.grids import bounds, crop_to_content

MILLIMETRES_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "um": 0.001}
RECOGNISED_UNITS = ("mm", "m")
JAW_WIDTH_MM = (45.0, 170.0)  # twice the median distance from the centre: about 90 in the mean shape
REACH_MM = 150.0
MAX_PIXEL_MM = 2.5  # coarser grids lose the thin processes, and the jaw then leans female
MAX_SLICE_MM = 5.5
SPECK_MM2 = 100.0
SPECK_MM3 = 20.0


def check_resolution(image: sitk.Image) -> None:
    _, pixel, thickness = sorted(image.GetSpacing())
    if pixel > MAX_PIXEL_MM or thickness > MAX_SLICE_MM:
        raise InputError(
            f"Pixels of {pixel:.1f} mm in slices of {thickness:.1f} mm are too coarse to measure a mandible; "
            f"the limits are {MAX_PIXEL_MM} and {MAX_SLICE_MM} mm. Use a finer reconstruction."
        )


def jaw_from_mask(mask: sitk.Image) -> tuple[Jaw, list[str]]:
    check_resolution(mask)
    speck_voxels = int(SPECK_MM3 / np.prod(mask.GetSpacing()))
    pieces = sitk.RelabelComponent(sitk.ConnectedComponent(crop_to_content(mask), True), speck_voxels) > 0
    if not sitk.GetArrayViewFromImage(pieces).any():
        raise InputError("The mask holds only specks. Check its voxel spacing, and give the whole mandible.")
    span = np.ptp(bounds(crop_to_content(pieces)), axis=0).max()
    if span > 2 * REACH_MM:
        raise InputError(f"The mask spans {span:.0f} mm, far more than a mandible. Give the mandible alone.")
    return _jaw_from_surface(mask_to_mesh(pieces))


def jaw_from_mesh(mesh: Trimesh, units: str | None) -> tuple[Jaw, list[str]]:
    if units is not None and units not in MILLIMETRES_PER_UNIT:
        raise InputError(f"Unknown units {units!r}. Use one of: {', '.join(MILLIMETRES_PER_UNIT)}.")
    points, _ = sample_surface(mesh, 2000, np.random.default_rng(0))
    centre = np.median(points, 0)
    width = 2 * np.median(np.linalg.norm(points - centre, axis=1))
    for unit in [units] if units else RECOGNISED_UNITS:
        scale = MILLIMETRES_PER_UNIT[unit]
        if JAW_WIDTH_MM[0] <= width * scale <= JAW_WIDTH_MM[1]:
            break
    else:
        raise InputError(
            f"The mesh is about {width:.3g} {units or 'units'} across, which is no mandible's size"
            f"{'' if units else ' in millimetres or metres'}. If it is a whole mandible, give its unit with "
            f"--units ({', '.join(MILLIMETRES_PER_UNIT)})."
        )
    near = (np.linalg.norm(mesh.vertices - centre, axis=1) * scale < REACH_MM)[mesh.faces].all(1)
    if mesh.area_faces[near].sum() < 0.9 * mesh.area:
        raise InputError("The mesh reaches far beyond a mandible. Give the mandible alone.")
    return _jaw_from_surface(Trimesh(mesh.vertices * scale, mesh.faces[near], process=False))


def _jaw_from_surface(mesh: Trimesh) -> tuple[Jaw, list[str]]:
    largest, *others = outer_surfaces(mesh)
    loose = [piece.area for piece in others if piece.area > SPECK_MM2]
    notes = []
    if loose:
        notes.append(f"{len(loose)} loose piece(s), {sum(loose) / 100:.0f} cm² in all, were left out.")
    if sum(loose) > largest.area / 2:
        raise InputError("The bone is in pieces, or lies among other objects. Give one whole mandible alone.")
    jaw = align_jaw(largest)
    try:
        check_whole(jaw)
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None
    return jaw, notes
