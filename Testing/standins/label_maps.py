"""The real label map of a skull, and the mandible that must be read from it."""

import numpy as np
import pytest
import SimpleITK as sitk

from inference_core.formats.grids import bounds, crop_to_content


def dental_labels(data):
    """1 is the skull, 2 the mandible and 4 the lower teeth."""
    return sitk.ReadImage(data / "label-maps" / "dental-cbct.nii.gz")[::3, ::3, ::3]


def assert_is_mandible(mask, labels):
    found, expected = crop_to_content(mask.image), crop_to_content(labels == 2)
    assert np.array_equal(sitk.GetArrayViewFromImage(found), sitk.GetArrayViewFromImage(expected))
    assert np.ptp(bounds(found), axis=0) == pytest.approx(np.ptp(bounds(expected), axis=0), abs=1e-3)
