import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from scipy.special import logit

import inference_core
from inference_core import CheckWarning, InputError
from inference_core.formats.grids import crop_to_content
from inference_core.formats.specimens import read_specimen


def test_the_synthetic_head_gives_back_its_own_jaw(head, head_estimate, mean_jaw, mesh_estimate):
    assert head_estimate.mask.IsSameImageGeometryAs(head)
    assert KDTree(head_estimate.surface.vertices).query(mean_jaw.vertices)[0].mean() < 1
    assert head_estimate.measurements == pytest.approx(mesh_estimate.measurements, abs=3)
    assert head_estimate.surface.is_watertight
    assert head_estimate.surface.volume > 0
    assert "not validated for casework" in head_estimate.warnings[0]


def test_the_same_input_gives_the_same_result_as_does_its_mask(head_file, head_estimate):
    for source in (head_file, inference_core.segment(head_file)):
        again = inference_core.estimate(source)
        assert again.p_female == head_estimate.p_female
        assert np.array_equal(again.saliency, head_estimate.saliency)


def test_voxel_order_does_not_matter(head, head_estimate):
    estimate = inference_core.estimate(sitk.DICOMOrient(head, "SRP"))
    assert estimate.p_female == pytest.approx(head_estimate.p_female, abs=0.02)
    assert estimate.surface.bounds == pytest.approx(head_estimate.surface.bounds, abs=1)


@given(seed=st.integers(0, 1000), mirrored=st.booleans(), scale=st.sampled_from([1, 0.001]))
def test_the_estimate_belongs_to_the_bone_not_to_the_file(mean_jaw, mesh_estimate, seed, mirrored, scale):
    rng = np.random.default_rng(seed)
    matrix = Rotation.random(rng=rng).as_matrix() * [-1 if mirrored else 1, 1, 1]
    shift = rng.uniform(-900, 900, 3)
    moved = trimesh.Trimesh((mean_jaw.vertices @ matrix.T + shift) * scale, rng.permutation(mean_jaw.faces))
    estimate = inference_core.estimate(moved)
    assert logit(estimate.p_female) == pytest.approx(logit(mesh_estimate.p_female), abs=0.1)
    nearest = KDTree(mesh_estimate.surface.vertices).query((estimate.surface.vertices - shift) @ matrix)[1]
    assert np.corrcoef(estimate.saliency, mesh_estimate.saliency[nearest])[0, 1] > 0.9


def test_a_smaller_jaw_leans_more_female(mean_jaw, mesh_estimate):
    small, large = (inference_core.estimate(mean_jaw.copy().apply_scale(scale)) for scale in (0.85, 1.08))
    assert small.p_female > 0.75 > mesh_estimate.p_female > 0.25 > large.p_female


def test_a_jaw_cut_by_the_scans_edge_is_refused(head):
    with pytest.raises(InputError, match="edge of the scan"):
        inference_core.estimate(head[:, :, 70:])
    with pytest.warns(CheckWarning, match="edge of the scan"):
        inference_core.segment(head[:, :, 70:])


def test_auto3dseg_options_are_never_ignored(head):
    with pytest.raises(InputError, match="need the auto3dseg"):
        inference_core.segment(head, whole_head=True)


def test_imports_stay_light():
    script = """
import sys, inference_core.app.cli
assert not {"numpy", "torch"} & set(sys.modules)
from inference_core.anatomy.phantom import mean_jaw_in_head
inference_core.measure(mean_jaw_in_head())
assert "torch" not in sys.modules
inference_core.estimate(mean_jaw_in_head())
assert not {"monai", "sklearn", "matplotlib"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def assert_is_one_adult_jaw(estimate):
    assert 105 < estimate.measurements["bicondylar_breadth"] < 125
    assert 48 < estimate.measurements["ramus_height"] < 72
    pieces = sitk.ConnectedComponent(crop_to_content(estimate.mask), True)
    assert sitk.GetArrayViewFromImage(pieces).max() == 1


def test_a_head_to_shoulders_dicom_series_with_a_couch(dicom_estimate):
    assert_is_one_adult_jaw(dicom_estimate)


def test_the_visible_human_female(data):
    estimate = inference_core.estimate(data / "ct" / "visible-human-female.nrrd")
    assert_is_one_adult_jaw(estimate)
    assert estimate.sex != "male"


def test_a_brain_ct_is_refused(data):
    with pytest.raises(InputError, match="No mandible"):
        inference_core.estimate(data / "ct" / "tilted-brain")


def test_one_jaw_as_three_programs_saved_it(data):
    names = ("dynjaw_jaw_smooth", "dynjaw_jaw_t", "ubcjaw")
    estimates = [inference_core.estimate(data / "meshes" / f"{name}.obj") for name in names]
    assert np.ptp([estimate.measurements["bicondylar_breadth"] for estimate in estimates]) < 2
    assert np.ptp([logit(estimate.p_female) for estimate in estimates]) < 0.75


def test_teeth_hardly_move_the_estimate(data):
    labels = sitk.ReadImage(data / "label-maps" / "dental-cbct.nii.gz")
    bare = inference_core.estimate(labels, label=2)
    with_teeth = inference_core.estimate((labels == 2) | (labels == 4))
    assert logit(with_teeth.p_female) == pytest.approx(logit(bare.p_female), abs=0.25)


def test_a_turned_head_measures_the_same(data, dicom_estimate):
    (read,) = read_specimen(data / "ct" / "head-neck-dicom").readers.values()
    scan = read().image
    scan.SetDirection(Rotation.from_euler("zx", [40, -20], degrees=True).as_matrix().ravel().tolist())
    turned = inference_core.estimate(scan)
    assert turned.measurements == pytest.approx(dicom_estimate.measurements, abs=2.5)
    assert turned.p_female == pytest.approx(dicom_estimate.p_female, abs=0.05)


def test_thick_slices_leave_no_steps_on_the_surface(head):
    estimate = inference_core.estimate(sitk.BinShrink(head, [1, 1, 3]))
    from_its_mask = inference_core.estimate(estimate.mask)
    roughness = [np.mean(result.surface.face_adjacency_angles) for result in (estimate, from_its_mask)]
    assert roughness[0] < roughness[1]
    assert estimate.p_female == pytest.approx(from_its_mask.p_female, abs=0.05)
