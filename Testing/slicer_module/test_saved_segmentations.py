import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from vtk.util.numpy_support import numpy_to_vtk

from inference_core import InputError
from inference_core.formats.specimens import read_specimen
from MandibleSexLib.scene.segments import MANDIBLE_TERMINOLOGY
from Testing.standins.label_maps import assert_is_mandible, dental_labels


@pytest.fixture(scope="module")
def labels(data):
    return dental_labels(data)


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
