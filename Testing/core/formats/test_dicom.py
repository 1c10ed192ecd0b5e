import shutil

import numpy as np
import pytest
import SimpleITK as sitk

from inference_core import InputError
from inference_core.formats.grids import index_to_physical
from inference_core.formats.specimens import read_specimen
from Testing.standins.dicom import density, write_series

EVEN = np.arange(0, 60, 2.0)
UNEVEN = np.concatenate([np.arange(0, 20, 1.0), np.arange(20, 60, 4.0)])


@pytest.mark.parametrize("tilt", [0, 18.5, -10])
@pytest.mark.parametrize(
    "depths", [EVEN, UNEVEN, np.delete(EVEN, [7, 15])], ids=["even", "uneven", "missing"]
)
def test_every_voxel_lands_where_it_was_scanned(tmp_path, depths, tilt):
    scan = read_specimen(write_series(tmp_path, depths, tilt))
    image = scan.image
    indices = np.rint(np.random.default_rng(0).uniform(0.35, 0.65, (50, 3)) * image.GetSize()).astype(int)
    values = [image[index] for index in indices.tolist()]
    assert values == pytest.approx(density(index_to_physical(image, indices)), abs=3)
    axes = np.reshape(image.GetDirection(), (3, 3))
    assert axes.T @ axes == pytest.approx(np.eye(3), abs=1e-4)
    assert bool(scan.notes) == (depths is not EVEN)


def test_the_longest_ct_series_is_used_and_named_and_a_file_chooses_another(tmp_path):
    write_series(tmp_path / "a", EVEN[:10], series=2)
    write_series(tmp_path / "b", EVEN, series=3)
    write_series(tmp_path / "b", np.arange(40.0), series=4, Modality="PT")
    shutil.copytree(tmp_path / "b", tmp_path / "copy of b")
    (tmp_path / "notes.txt").write_text("not DICOM")
    scan = read_specimen(tmp_path)
    assert scan.image.GetDepth() == len(EVEN)
    assert "series 3" in scan.notes[0]
    assert read_specimen(tmp_path / "a" / "IM2_0").image.GetDepth() == 10


@pytest.mark.parametrize(
    ("depths", "tags", "cause"),
    [
        (EVEN, {"Modality": "MR"}, "no CT"),
        (EVEN, {"PixelSpacing": None}, "size is unknown"),
        (EVEN[:1], {"NumberOfFrames": 50}, "Multi-frame"),
        (np.delete(EVEN, range(10, 20)), {}, "gap of 22 mm"),
        (np.repeat(EVEN, 2), {}, "two slices at one position"),
    ],
)
def test_refusals_name_the_cause(tmp_path, depths, tags, cause):
    with pytest.raises(InputError, match=cause):
        read_specimen(write_series(tmp_path, depths, **tags))


def test_two_patients_are_not_taken_for_one(tmp_path):
    write_series(tmp_path, EVEN)
    write_series(tmp_path, EVEN[:12], series=2, PatientID="2")
    with pytest.raises(InputError, match="more than one patient"):
        read_specimen(tmp_path)


@pytest.mark.parametrize("kept_bytes", [0, 100, 300, 2000])
def test_a_slice_cut_short_is_never_read_silently(tmp_path, kept_bytes):
    file = write_series(tmp_path, EVEN) / "IM1_3"
    file.write_bytes(file.read_bytes()[:kept_bytes])
    try:
        notes = read_specimen(tmp_path).notes
    except InputError as error:
        assert "IM1_3" in str(error)
    else:
        assert "interpolated" in notes[0]


def test_a_real_series_reads_as_in_itk(data):
    folder = data / "ct" / "head-neck-dicom"
    ours = read_specimen(folder).image
    theirs = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    assert ours.IsSameImageGeometryAs(theirs)
    assert np.array_equal(sitk.GetArrayViewFromImage(ours), sitk.GetArrayViewFromImage(theirs))
