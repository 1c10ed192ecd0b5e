import numpy as np
import pytest
import SimpleITK as sitk

from inference_core.formats.conventions import PADDING_HU
from inference_core.formats.grids import image_like
from inference_core.formats.scans import Scan
from inference_core.formats.specimens import read_specimen
from inference_core.segmentation.calibration import calibrate

SCALES = {
    "no intercept": lambda hounsfield: (hounsfield + 1024).astype(np.uint16),
    "unsigned": lambda hounsfield: (hounsfield * 20 + 25_000).astype(np.uint16),
    "low contrast": lambda hounsfield: (hounsfield * 0.7 - 300).astype(np.int16),
    "bytes": lambda hounsfield: (hounsfield / 16 + 64).astype(np.uint8),
    "attenuation": lambda hounsfield: (hounsfield + 1000) * 2e-5,
}


@pytest.fixture(scope="module")
def small_head(head):
    return head[::2, ::2, ::2]


def voxels_of(image):
    return sitk.GetArrayFromImage(image).astype(np.float32)


@pytest.mark.parametrize("scale", SCALES)
def test_other_scales_come_back_to_hounsfield_units_with_a_warning(small_head, scale):
    hounsfield = voxels_of(small_head)
    (read,) = read_specimen(image_like(small_head, SCALES[scale](hounsfield))).readers.values()
    scan = calibrate(read())
    assert np.percentile(np.abs(voxels_of(scan.image) - hounsfield), 99) < 100
    assert "not validated" in scan.notes[0]


def test_dry_bone_in_grey_values_is_not_taken_for_flesh(small_head):
    hounsfield = voxels_of(small_head)
    dry = np.where(hounsfield > 200, hounsfield, np.random.default_rng(0).normal(-1000, 15, hounsfield.shape))
    assert not calibrate(Scan(image_like(small_head, dry))).notes
    calibrated = voxels_of(calibrate(Scan(image_like(small_head, dry * 3 + 4000))).image)
    assert np.percentile(np.abs(calibrated - dry), 99) < 150


def test_padding_stays_marked(small_head):
    grey = voxels_of(small_head) * 0.5 + 600
    grey[:, :5] = PADDING_HU
    assert calibrate(Scan(image_like(small_head, grey))).image[0, 0, 0] == PADDING_HU


def test_hounsfield_units_are_left_alone_even_without_air(small_head):
    for image in (small_head, small_head[40:70, 50:90, 90:115] - 35):
        assert not calibrate(Scan(image)).notes


@pytest.mark.parametrize("name", ["head-neck-dicom", "tilted-brain", "visible-human-female.nrrd"])
def test_real_cts_are_left_alone(data, name):
    (read,) = read_specimen(data / "ct" / name).readers.values()
    scan = read()
    assert calibrate(scan) is scan
