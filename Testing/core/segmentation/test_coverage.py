import numpy as np
import pytest
import SimpleITK as sitk

from inference_core.formats.conventions import PADDING_HU
from inference_core.formats.scans import Scan, Slices
from inference_core.segmentation.coverage import find_flaws


def flaws(change=lambda voxels: voxels, depths=None, is_dry=False):
    """Of a cube of bone from 10 to 19 mm."""
    voxels = np.random.default_rng(0).integers(20, 60, (30, 30, 30), np.int16)
    voxels[10:20, 10:20, 10:20] = 1200
    image = sitk.GetImageFromArray(change(voxels))
    slices = None if depths is None else Slices(np.array([0, 0, 1.0]), np.array(depths))
    return " ".join(find_flaws(Scan(image, slices=slices), image > 500, is_dry))


def filled(value, columns):
    return lambda voxels: np.where(np.arange(30) < columns, value, voxels).astype(np.int16)


@pytest.mark.parametrize("axis", range(3))
def test_a_jaw_in_the_last_slice_touches_the_edge(axis):
    assert "edge" in flaws(lambda voxels: voxels.take(range(20), axis))
    assert not flaws(lambda voxels: voxels.take(range(21), axis))


@pytest.mark.parametrize("outside", [PADDING_HU, -1024])
def test_so_does_a_jaw_at_the_rim_of_the_field_of_view(outside):
    assert "edge" in flaws(filled(outside, 12))
    assert not flaws(filled(outside, 8))


def test_dry_bone_may_touch_blank_air():
    assert not flaws(filled(-1024, 10), is_dry=True)


def test_only_a_gap_across_the_jaw_counts():
    assert "gap of 9 mm" in flaws(depths=[0, 3, 6, 9, 12, 21, 24, 27])
    assert not flaws(depths=[0, 9, 12, 18, 21, 29])
