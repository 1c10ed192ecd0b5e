"""From a mask or a mesh of any origin to aligned bone in millimetres, or a refusal."""

import numpy as np
import SimpleITK as sitk
from trimesh import Trimesh

from inference_core.anatomy.remains import TOO_MUCH_BONE, Remains, find_remains
from inference_core.anatomy.surface import mask_to_mesh, sample_surface
from inference_core.errors import InputError
from inference_core.formats.grids import bounds, crop_to_content, steady

MILLIMETRES_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "um": 0.001}
RECOGNISED_UNITS = ("mm", "m")
# Twice the median distance from the centre: about 90 in the mean shape, 35 in a ramus, and more in
# pieces laid apart.
JAW_WIDTH_MM = (24.0, 200.0)
REACH_MM = 200.0
MAX_MASK_SPAN_MM = 300.0
MAX_PIXEL_MM = 2.5  # coarser grids lose the thin processes, and the jaw then leans female
MAX_SLICE_MM = 5.5
SPECK_MM3 = 20.0


def check_units(units: str | None) -> None:
    if units is not None and units not in MILLIMETRES_PER_UNIT:
        raise InputError(f"Unknown units {units!r}. Use one of: {', '.join(MILLIMETRES_PER_UNIT)}.")


def check_resolution(image: sitk.Image) -> None:
    _, pixel, thickness = sorted(steady(image.GetSpacing()))
    if pixel > MAX_PIXEL_MM or thickness > MAX_SLICE_MM:
        raise InputError(
            f"Pixels of {pixel:.1f} mm in slices of {thickness:.1f} mm are too coarse to measure a mandible; "
            f"the limits are {MAX_PIXEL_MM} and {MAX_SLICE_MM} mm. Use a finer reconstruction."
        )


def without_specks(mask: sitk.Image) -> sitk.Image:
    speck_voxels = int(SPECK_MM3 / np.prod(mask.GetSpacing()))
    kept: sitk.Image = sitk.RelabelComponent(sitk.ConnectedComponent(mask, True), speck_voxels) > 0
    return kept


def solid_pieces(mask: sitk.Image) -> sitk.Image:
    """Without its specks. Refuses what cannot be a mandible's mask."""
    check_resolution(mask)
    pieces = without_specks(crop_to_content(mask))
    if not sitk.GetArrayViewFromImage(pieces).any():
        raise InputError("The mask holds only specks. Check its voxel spacing, and give the whole mandible.")
    span = np.ptp(bounds(crop_to_content(pieces)), axis=0).max()
    if span > MAX_MASK_SPAN_MM:
        raise InputError(f"The mask spans {span:.0f} mm, far more than a mandible. Give the mandible alone.")
    return pieces


def remains_from_mask(mask: sitk.Image) -> Remains:
    return find_remains(mask_to_mesh(solid_pieces(mask)))


def remains_from_mesh(mesh: Trimesh, units: str | None) -> Remains:
    check_units(units)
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
            f"{'' if units else ' in millimetres or metres'}. It is a small fragment or another object, or "
            f"needs its unit given with --units ({', '.join(MILLIMETRES_PER_UNIT)})."
        )
    near = (np.linalg.norm(mesh.vertices - centre, axis=1) * scale < REACH_MM)[mesh.faces].all(1)
    if mesh.area_faces[near].sum() < 0.9 * mesh.area:
        raise InputError(TOO_MUCH_BONE)
    return find_remains(Trimesh(mesh.vertices * scale, mesh.faces[near], process=False))
