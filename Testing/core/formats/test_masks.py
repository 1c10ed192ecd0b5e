import os

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from vtk.util.numpy_support import numpy_to_vtk

from inference_core import InputError
from inference_core.formats.grids import bounds, crop_to_content, image_like
from inference_core.formats.specimens import read_specimen
from MandibleSexLib.scene.segments import MANDIBLE_TERMINOLOGY


@pytest.fixture(scope="module")
def labels(data):
    """1 is the skull, 2 the mandible and 4 the lower teeth."""
    return sitk.ReadImage(data / "label-maps" / "dental-cbct.nii.gz")[::3, ::3, ::3]


@pytest.fixture
def save(labels, tmp_path):
    def save(segments, coded=None):
        """By Slicer's own writer, which puts overlapping segments in layers."""
        scene = slicer.vtkMRMLScene()
        node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
        for name, values in segments.items():
            inside = np.isin(sitk.GetArrayViewFromImage(labels), values).astype(np.uint8)
            image = slicer.vtkOrientedImageData()
            image.SetDimensions(labels.GetSize())
            image.SetSpacing(labels.GetSpacing())
            image.GetPointData().SetScalars(numpy_to_vtk(inside.ravel(), deep=True))
            added = node.AddSegmentFromBinaryLabelmapRepresentation(image, name)
            if name == coded:
                node.GetSegmentation().GetSegment(added).SetTerminology(MANDIBLE_TERMINOLOGY)
        node.GetSegmentation().CollapseBinaryLabelmaps(False)
        storage = scene.AddNewNodeByClass("vtkMRMLSegmentationStorageNode")
        storage.SetFileName(str(path := tmp_path / "slučaj 1.seg.nrrd"))
        assert storage.WriteData(node)
        return path

    return save


def assert_is_mandible(mask, labels):
    found, expected = crop_to_content(mask.image), crop_to_content(labels == 2)
    assert np.array_equal(sitk.GetArrayViewFromImage(found), sitk.GetArrayViewFromImage(expected))
    assert np.ptp(bounds(found), axis=0) == pytest.approx(np.ptp(bounds(expected), axis=0), abs=1e-3)


@pytest.mark.parametrize(
    ("segments", "layers"),
    [
        ({"Skull": [1], "Mandibular canal": [5], "Mandible": [2]}, 1),
        ({"Bone": [1, 2], "Teeth": [4], "lower_jawbone": [2]}, 2),
        ({"Segment_1": [2]}, 1),
    ],
)
def test_the_mandible_is_found_by_its_name_in_any_layer(save, labels, segments, layers):
    path = save(segments)
    assert sitk.ReadImage(path).GetNumberOfComponentsPerPixel() == layers
    assert_is_mandible(read_specimen(path), labels)


def test_terminology_decides_before_the_name(save, labels):
    assert_is_mandible(read_specimen(save({"Mandible": [2, 4], "Čeljust": [2]}, coded="Čeljust")), labels)


def test_a_value_that_two_layers_share_is_refused_and_a_name_decides(save, labels):
    path = save({"Kost": [1, 2], "Čeljust": [2]})
    for label in (None, 1, "Jaw"):
        with pytest.raises(InputError, match=r"'Kost', 'Čeljust'.*--label"):
            read_specimen(path, label)
    assert_is_mandible(read_specimen(path, "čeljust"), labels)


def test_an_empty_mandible_is_not_replaced_by_the_other_segment(save):
    with pytest.raises(InputError, match="'Mandible' is empty"):
        read_specimen(save({"Last case": [2], "Mandible": []}))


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
