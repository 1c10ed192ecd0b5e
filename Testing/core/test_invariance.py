import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

import inference_core
from inference_core.anatomy.surface import mask_to_mesh
from inference_core.osteometry import STABLE_MEASUREMENTS
from Testing.standins import altered_jaws as altered

FILE_CHANGES = [altered.moved, altered.mirrored, altered.reordered, altered.rewound, altered.in_metres]


def assert_alike(mesh, plain, log_odds, mm):
    result = inference_core.estimate(mesh)
    assert result.method == "pointnet"
    assert logit(result.p_female) == pytest.approx(logit(plain.p_female), abs=log_odds)
    for name in STABLE_MEASUREMENTS:
        assert result.measurements[name] == pytest.approx(plain.measurements[name], abs=mm)


@pytest.fixture(scope="module")
def real(data):
    mesh = mask_to_mesh(
        sitk.ReadImage(data / "mandibles" / "deepmind-tcia" / "oncologist" / "0522c0251.nrrd") > 0
    )
    return mesh, inference_core.estimate(mesh)


@given(seed=st.integers(0, 1000), changes=st.lists(st.sampled_from(FILE_CHANGES), min_size=2, unique=True))
def test_no_change_of_the_file_moves_a_real_jaws_estimate(real, seed, changes):
    (mesh, plain), rng = real, np.random.default_rng(seed)
    for change in sorted(changes, key=FILE_CHANGES.index):
        mesh = change(mesh, rng)
    assert_alike(mesh, plain, 0.1, 1)


@given(mm=st.floats(-0.5, 0.5))
def test_a_thicker_or_thinner_surface_hardly_moves_it(jaw, mesh_estimate, mm):
    assert_alike(altered.thickened(jaw, mm), mesh_estimate, 0.5, 2)


@given(mm=st.floats(5, 15))
def test_resorption_hardly_moves_it(jaw, mesh_estimate, mm):
    assert_alike(altered.resorbed(jaw, mm), mesh_estimate, 0.5, 1)


@given(faces=st.integers(5000, 200_000))
def test_remeshing_hardly_moves_it(jaw, mesh_estimate, faces):
    assert_alike(altered.remeshed(jaw, faces), mesh_estimate, 0.5, 1)


def test_inner_walls_are_not_seen(jaw, mesh_estimate):
    assert_alike(altered.with_inner_walls(jaw), mesh_estimate, 0.1, 1)


def test_added_teeth_hardly_move_it(jaw, mesh_estimate, data):
    assert_alike(altered.with_teeth(jaw, data / "label-maps" / "dental-cbct.nii.gz"), mesh_estimate, 0.5, 1)
