import numpy as np
import pytest
import SimpleITK as sitk
import trimesh

from inference_core import InputError
from inference_core.anatomy.preparation import remains_from_mask, remains_from_mesh


def test_other_units_must_be_named(mean_jaw):
    centimetres = mean_jaw.copy().apply_scale(0.1)
    with pytest.raises(InputError, match="--units"):
        remains_from_mesh(centimetres, None)
    surface = remains_from_mesh(centimetres, "cm").whole_jaw.surface
    assert surface.extents == pytest.approx(mean_jaw.extents, abs=0.5)


def test_specks_go_and_a_loose_piece_is_reported(mean_jaw):
    speck = trimesh.creation.icosphere(1, 1).apply_translation([5000, 0, 0])
    piece = trimesh.creation.icosphere(2, 6).apply_translation([0, 20, 0])
    remains = remains_from_mesh(mean_jaw + speck + piece, None)
    assert remains.whole_jaw.surface.volume == pytest.approx(mean_jaw.volume, rel=0.02)
    assert "1 loose piece" in remains.notes[0]


def without(mesh, dropped):
    return trimesh.Trimesh(mesh.vertices, mesh.faces[~dropped(*mesh.triangles_center.T)], process=False)


def test_a_hole_in_the_scan_of_a_whole_jaw_is_closed(mean_jaw):
    place = mean_jaw.vertices[np.argmin(np.abs(mean_jaw.vertices - [30, -20, -25]).sum(1))]
    holed = without(mean_jaw, lambda *centres: np.linalg.norm(np.transpose(centres) - place, axis=1) < 5)
    assert remains_from_mesh(holed, None).whole_jaw.surface.volume == pytest.approx(mean_jaw.volume, rel=0.02)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda jaw: trimesh.creation.icosphere(4, 45), "not that of a human mandible"),
        (lambda jaw: trimesh.creation.icosphere(4, 16), "no mandible"),
        (lambda jaw: trimesh.creation.box([110, 90, 5]), "not that of a human mandible"),
        (lambda jaw: trimesh.creation.cylinder(8, 110), "no mandible"),
        (lambda jaw: trimesh.creation.icosphere(4, 85), "cranium"),
        (lambda jaw: without(jaw, lambda x, y, z: (abs(x) > 18) | (y > 0)), "small fragment"),
        (lambda jaw: jaw + jaw.copy().apply_translation([0, 0, 40]), "more than one mandible"),
    ],
    ids=["sphere", "ball", "slab", "rod", "cranium-sized", "chin alone", "two jaws"],
)
def test_what_is_no_mandible_is_refused_with_the_cause(mean_jaw, make, cause):
    with pytest.raises(InputError, match=cause):
        remains_from_mesh(make(mean_jaw), None)


def test_a_coarse_grid_is_refused():
    mask = sitk.Image([30, 30, 30], sitk.sitkUInt8) + 1
    mask.SetSpacing([4, 4, 3])
    with pytest.raises(InputError, match="too coarse"):
        remains_from_mask(mask)


@pytest.mark.parametrize("with_jaw", [False, True], ids=["cranium", "skull with its jaw"])
def test_a_real_skull_is_refused(data, with_jaw):
    labels = sitk.ReadImage(data / "label-maps" / "spl-head-neck.nrrd")
    with pytest.raises(InputError, match="cranium, or a skull"):
        remains_from_mask((labels == 10) | (labels == (25 if with_jaw else 10)))


@pytest.mark.parametrize("label", [26, 31, 50, 55, 115])
def test_other_real_bones_and_muscles_do_not_pass_for_fragments(data, label):
    with pytest.raises(InputError, match="mandible"):
        remains_from_mask(sitk.ReadImage(data / "label-maps" / "spl-head-neck.nrrd") == label)
