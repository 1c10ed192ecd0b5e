import numpy as np
import pytest
import SimpleITK as sitk
import trimesh

from inference_core.anatomy.surface import mask_to_mesh, outer_surfaces, sample_surface
from inference_core.formats.grids import index_to_physical


@pytest.mark.parametrize("handedness", [1, -1])
def test_a_hollow_ball_in_thick_slices_becomes_one_true_sphere(handedness):
    grid = sitk.Image([60, 60, 20], sitk.sitkUInt8)
    grid.SetSpacing([0.9, 0.9, 3.0])
    grid.SetOrigin([100, -50, 7])
    grid.SetDirection([0, 1, 0, -handedness, 0, 0, 0, 0, 1])
    centre = index_to_physical(grid, [[30, 30, 9.7]])[0]
    positions = index_to_physical(grid, np.indices(grid.GetSize()).T)
    radius = np.linalg.norm(positions - centre, axis=-1)
    mask = sitk.GetImageFromArray(((radius < 20) & (radius > 12)).astype(np.uint8))
    mask.CopyInformation(grid)

    (surface,) = outer_surfaces(mask_to_mesh(mask))

    assert surface.is_watertight
    assert surface.volume == pytest.approx(4 / 3 * np.pi * 20**3, rel=0.04)
    assert np.abs(np.linalg.norm(surface.vertices - centre, axis=1) - 20).mean() < 0.35


def test_pieces_come_largest_first_and_face_outward():
    small, large = (
        trimesh.creation.icosphere(3, 4).apply_translation([40, 0, 0]),
        trimesh.creation.icosphere(3, 15),
    )
    large.invert()
    volumes = [piece.volume for piece in outer_surfaces(small + large)]
    assert volumes == pytest.approx([-large.volume, small.volume], rel=0.05)


def test_samples_follow_area_and_keep_to_the_chosen_faces():
    box = trimesh.creation.box([1, 2, 4])
    chosen = box.face_normals[:, 2] == 0
    points, faces = sample_surface(box, 2400, np.random.default_rng(0), chosen)
    assert np.bincount(faces, minlength=12) == pytest.approx(100 * box.area_faces * chosen, abs=1)
    assert np.abs(points / box.extents).max(1) == pytest.approx(0.5)
