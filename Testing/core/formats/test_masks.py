import os

import numpy as np
import pytest
import SimpleITK as sitk

from inference_core import InputError
from inference_core.formats.grids import image_like
from inference_core.formats.specimens import read_specimen
from Testing.standins.label_maps import assert_is_mandible, dental_labels


@pytest.fixture(scope="module")
def labels(data):
    return dental_labels(data)


def test_an_old_segmentation_has_a_layer_for_each_segment(labels):
    old = sitk.Compose([labels == 1, labels == 2])
    old.SetMetaData("Segment0_Name", "Skull")
    old.SetMetaData("Segment1_Name", "Mandible")
    assert_is_mandible(read_specimen(old), labels)


def test_a_label_may_be_typed(labels):
    assert_is_mandible(read_specimen(labels, "2"), labels)


@pytest.mark.parametrize(
    ("outside", "inside", "kind"),
    [(0, 255, np.uint8), (0, 65535, np.uint16), (-1024, 1, np.int16), (1e-5, 0.99999994, np.float32)],
)
def test_any_two_values_are_a_mask(labels, outside, inside, kind):
    voxels = np.where(sitk.GetArrayViewFromImage(labels) == 2, inside, outside).astype(kind)
    assert_is_mandible(read_specimen(image_like(labels, voxels)), labels)


def test_a_name_in_an_old_encoding_is_refused(tmp_path):
    (path := tmp_path / os.fsdecode(b"\xe8eljust.nrrd")).touch()
    with pytest.raises(InputError, match="Rename it"):
        read_specimen(path)
