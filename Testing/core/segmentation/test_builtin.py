import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

import inference_core
from inference_core import CheckWarning, InputError
from inference_core.formats.grids import image_like
from inference_core.segmentation.pieces import find_bones
from Testing.benchmarks.segmentation.scoring import BREADTHS, dice
from Testing.standins.dicom_variants import RESCANNED, as_image, load_slices


def assert_same_breadths(estimate, expected):
    for name in BREADTHS:
        assert estimate.measurements[name] == pytest.approx(expected.measurements[name], abs=1.5)


@pytest.fixture(scope="module")
def dry_jaw(head, head_estimate):
    bone = ndimage.gaussian_filter(sitk.GetArrayFromImage(head_estimate.mask).astype(np.float32), 0.6)
    noise = np.random.default_rng(0).normal(0, 15, bone.shape)
    return image_like(head, (bone * 2300 - 1000 + noise).astype(np.int16))[35:185, 25:175, 40:160]


@settings(max_examples=2)
@given(seed=st.integers(0, 1000))
def test_a_head_may_lie_in_any_way(head, head_estimate, seed):
    turned = sitk.Image(head)
    turned.SetDirection(Rotation.random(rng=seed).as_matrix().ravel().tolist())
    estimate = inference_core.estimate(turned)
    assert dice(estimate.mask, head_estimate.mask) > 0.97
    assert_same_breadths(estimate, head_estimate)


@pytest.mark.parametrize("name", ["Gantry tilt of 20°", "On its side", "Grey values of a cone beam"])
def test_the_real_series_scanned_otherwise_measures_the_same(data, dicom_estimate, tmp_path, name):
    estimate = inference_core.estimate(
        RESCANNED[name](load_slices(data / "ct" / "head-neck-dicom"), tmp_path)
    )
    assert_same_breadths(estimate, dicom_estimate)
    assert any("cone-beam" in warning for warning in estimate.warnings) == ("cone beam" in name)


def test_a_dry_jaw_is_measured_and_marked_as_not_validated(dry_jaw, head_estimate):
    estimate = inference_core.estimate(dry_jaw)
    assert_same_breadths(estimate, head_estimate)
    assert "dry bone does. This is not validated" in estimate.warnings[1]


def test_two_jaws_in_one_scan_are_refused(dry_jaw):
    with pytest.raises(InputError, match="more than one mandible"):
        inference_core.estimate(sitk.Tile([dry_jaw, dry_jaw], [2, 1, 1]))


def test_an_mri_is_refused(head):
    dark_bone = np.interp(
        sitk.GetArrayViewFromImage(head), [-1000, -100, 40, 400, 900], [0, 900, 400, 800, 30]
    )
    with pytest.raises(InputError, match="MRI"):
        inference_core.estimate(image_like(head, dark_bone.astype(np.uint16)))


def test_a_collarbone_is_not_taken_for_a_jaw(data):
    shoulders = as_image(load_slices(data / "ct" / "head-neck-dicom"))[:, :, :30]
    with pytest.raises(InputError, match="No mandible"):
        inference_core.segment(shoulders)


def test_half_a_jaw_is_segmented_with_a_warning(head, head_estimate):
    half = sitk.Image(head)
    half[115:, :150, :150] = 40
    with pytest.warns(CheckWarning, match="shape of a whole mandible"):
        mask = inference_core.segment(half)
    assert dice(mask[:115], head_estimate.mask[:115]) > 0.9


def test_a_broken_jaw_keeps_both_halves_and_says_so(head, head_estimate):
    broken = sitk.Image(head)
    broken[105:116, :80, :105] = 40
    with pytest.warns(CheckWarning) as notes:
        mask = inference_core.segment(broken)
    assert any("2 pieces" in str(note.message) for note in notes)
    assert dice(mask, head_estimate.mask) > 0.9


def test_a_fragment_is_kept_or_reported_and_only_a_speck_is_dropped():
    lead = np.full((20, 30, 100), -1, np.float32)
    lead[:, :, :20] = lead[:10, :10, 25:30] = lead[:10, :10, 60:63] = lead[:3, :3, 90:93] = 1
    (bone,) = find_bones(sitk.GetImageFromArray(lead))
    assert (bone.millilitres, bone.pieces, bone.left_out_ml) == pytest.approx((12.5, 2, 0.3))
    assert (sitk.GetArrayViewFromImage(bone.lead) > 0).sum() == 12_500
    assert "0.3 ml" in bone.notes[1]


def test_a_rounding_error_in_the_origin_changes_no_voxel(head, head_estimate):
    """The jaw's box is a whole number of the refiner's blocks here, so the error could add one."""
    nudged = sitk.Image(head)
    nudged.SetOrigin(np.array(head.GetOrigin()) + 6e-14)
    masks = inference_core.segment(nudged), head_estimate.mask
    assert np.array_equal(*map(sitk.GetArrayViewFromImage, masks))
