import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
import trimesh

from inference_core import InputError
from inference_core.anatomy.measurements import ALONG_RAMUS, find_landmarks, measure
from inference_core.anatomy.preparation import jaw_from_mask, jaw_from_mesh
from inference_core.anatomy.template import load_template
from inference_core.formats.meshes import read_mesh


def test_other_units_must_be_named(mean_jaw):
    centimetres = mean_jaw.copy().apply_scale(0.1)
    with pytest.raises(InputError, match="--units"):
        jaw_from_mesh(centimetres, None)
    assert jaw_from_mesh(centimetres, "cm")[0].surface.extents == pytest.approx(mean_jaw.extents, abs=0.5)


def test_specks_go_and_a_loose_piece_is_reported(mean_jaw):
    speck = trimesh.creation.icosphere(1, 1).apply_translation([5000, 0, 0])
    piece = trimesh.creation.icosphere(2, 6).apply_translation([0, 20, 0])
    jaw, notes = jaw_from_mesh(mean_jaw + speck + piece, None)
    assert jaw.surface.volume == pytest.approx(mean_jaw.volume, rel=0.02)
    assert "1 loose piece" in notes[0]


def test_the_mean_jaw_measures_as_its_own_box(mean_jaw):
    measurements = measure(find_landmarks(jaw_from_mesh(mean_jaw, None)[0]))
    assert measurements["bicondylar_breadth"] == pytest.approx(load_template().mesh.extents[0], abs=0.3)


def without(mesh, dropped):
    return trimesh.Trimesh(mesh.vertices, mesh.faces[~dropped(*mesh.triangles_center.T)], process=False)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda jaw: trimesh.creation.icosphere(4, 45), "not that of a whole human mandible"),
        (lambda jaw: trimesh.creation.box([110, 90, 5]), "not that of a whole human mandible"),
        (lambda jaw: without(jaw, lambda x, y, z: x > 0), "whole"),
        (lambda jaw: without(jaw, lambda x, y, z: (x > 0) & (y > 25) & (z > 25)), "at: condyle"),
        (lambda jaw: without(jaw, lambda x, y, z: abs(x) < 4), "in pieces"),
        (lambda jaw: jaw.copy().apply_scale(0.68), "Only adults"),
    ],
    ids=["sphere", "slab", "half", "no condyle", "broken at the chin", "child-sized"],
)
def test_what_is_not_a_whole_adult_jaw_is_refused(mean_jaw, make, cause):
    with pytest.raises(InputError, match=cause):
        jaw_from_mesh(make(mean_jaw), None)


def test_a_coarse_grid_is_refused():
    mask = sitk.Image([30, 30, 30], sitk.sitkUInt8) + 1
    mask.SetSpacing([4, 4, 3])
    with pytest.raises(InputError, match="too coarse"):
        jaw_from_mask(mask)


def test_condyles_worn_to_closed_stumps_are_refused():
    mesh = load_template().mesh.copy()
    heights = mesh.vertices @ ALONG_RAMUS
    excess = (heights - heights.max() + 11).clip(0) * (mesh.vertices[:, 1] > mesh.bounds[1, 1] - 22)
    mesh.vertices -= np.outer(excess, ALONG_RAMUS)
    with pytest.raises(InputError, match="at: condyle"):
        jaw_from_mesh(mesh, None)


@pytest.mark.parametrize("name", ["dynjaw_jaw", "dynjaw_jawReconLeft"])
def test_real_incomplete_meshes_are_refused(data, name):
    with pytest.raises(InputError, match="whole"):
        jaw_from_mesh(read_mesh(data / "meshes" / f"{name}.obj"), None)


@pytest.mark.parametrize(
    ("file", "label"),
    [
        ("label-maps/spl-head-neck.nrrd", 25),
        ("label-maps/spl-head-neck.nrrd", 10),
        ("mandibles/deepmind-tcia/oncologist/TCGA-CV-A6JY.nrrd", 1),
    ],
    ids=["no condyles", "skull", "half a jaw"],
)
def test_real_masks_that_are_no_whole_jaw_are_refused(data, file, label):
    with pytest.raises(InputError, match="whole"):
        jaw_from_mask(sitk.ReadImage(data / file) == label)


@pytest.mark.parametrize("person", ["0522c0001", "0522c0017", "0522c0125"])
def test_landmarks_lie_by_the_published_ones(data, person):
    published = pd.read_csv(
        data / "landmarks" / "pddca" / f"{person}.fcsv", comment="#", header=None, index_col=11
    )
    jaw, _ = jaw_from_mask(sitk.ReadImage(data / "mandibles" / "pddca" / f"{person}.nrrd") > 0)
    ours = find_landmarks(jaw)
    for theirs, name in {"chin": "gnathion", "mand_l": "condylion_left", "mand_r": "condylion_right"}.items():
        position = published.loc[theirs, [1, 2, 3]].to_numpy(float) * [-1, -1, 1]
        assert np.linalg.norm(jaw.from_frame(ours[name]) - position) < 12
