import shutil
import zipfile

import numpy as np
import pytest
import SimpleITK as sitk

from inference_core import InputError, find_specimens
from inference_core.formats.conventions import PADDING_HU
from inference_core.formats.dicom import files
from inference_core.formats.grids import index_to_physical
from inference_core.formats.specimens import read_specimen
from Testing.standins.dicom import density, write_series
from Testing.standins.dicom_variants import RESCANNED, STORED, load_slices, save

EVEN = np.arange(0, 60, 2.0)
UNEVEN = np.concatenate([np.arange(0, 20, 1.0), np.arange(20, 60, 4.0)])


def read_scan(source, series=None):
    return next(iter(read_specimen(source, series=series).readers.values()))()


def assert_is_in_place(image):
    indices = np.rint(np.random.default_rng(0).uniform(0.35, 0.65, (50, 3)) * image.GetSize()).astype(int)
    values = [image[index] for index in indices.tolist()]
    assert values == pytest.approx(density(index_to_physical(image, indices)), abs=3)


@pytest.fixture(scope="module")
def slices(tmp_path_factory):
    return load_slices(write_series(tmp_path_factory.mktemp("clean"), EVEN))


@pytest.mark.parametrize("tilt", [0, 18.5, -10])
@pytest.mark.parametrize(
    "depths", [EVEN, UNEVEN, np.delete(EVEN, [7, 15])], ids=["even", "uneven", "missing"]
)
def test_every_voxel_lands_where_it_was_scanned(tmp_path, depths, tilt):
    scan = read_scan(write_series(tmp_path, depths, tilt))
    assert_is_in_place(scan.image)
    axes = np.reshape(scan.image.GetDirection(), (3, 3))
    assert axes.T @ axes == pytest.approx(np.eye(3), abs=1e-4)
    assert bool(scan.notes) == (depths is not EVEN)


@pytest.mark.parametrize("name", STORED)
def test_however_a_series_is_stored_it_reads_the_same(tmp_path, slices, name):
    image = read_scan(STORED[name](slices, tmp_path)).image
    assert image.GetNumberOfPixels() == len(slices) * slices[0].pixel_array.size
    assert_is_in_place(image)


@pytest.mark.parametrize("name", [name for name in RESCANNED if name.startswith("Padding")])
def test_padding_is_marked_as_outside(tmp_path, slices, name):
    image = read_scan(RESCANNED[name](slices, tmp_path)).image
    assert image[0, 0, 0] == PADDING_HU
    assert_is_in_place(image)


def test_the_finest_ct_series_comes_first_and_the_user_can_choose_another(tmp_path):
    write_series(tmp_path / "a", EVEN[::2], series=2)
    write_series(tmp_path / "b", EVEN, series=3)
    write_series(tmp_path / "b", np.arange(60.0), series=4, Modality="PT")
    write_series(tmp_path / "c", np.arange(0, 20, 0.5), series=5)  # too short for a jaw
    shutil.copytree(tmp_path / "b", tmp_path / "copy of b")
    assert list(read_specimen(tmp_path).readers) == ["3", "2", "5"]
    assert read_scan(tmp_path).notes[0].startswith("Series 3 (30 slices, 2 mm apart) was used")
    assert (
        read_scan(tmp_path, 2).image.GetDepth() == read_scan(tmp_path / "a" / "IM2_0").image.GetDepth() == 15
    )
    with pytest.raises(InputError, match=r"no CT series 4\. There are: 2 "):
        read_scan(tmp_path, 4)


@pytest.mark.parametrize(
    ("depths", "tags", "cause"),
    [
        (EVEN, {"Modality": "MR"}, "no CT .modality: MR"),
        (EVEN, {"PixelSpacing": None}, "size is unknown"),
        (EVEN, {"PixelSpacing": [0, 0]}, "size is unknown"),
        (EVEN, {"ImagePositionPatient": None}, "size is unknown"),
        (EVEN[:1], {"NumberOfFrames": 50}, "size is unknown"),
        (EVEN, {"Rows": 30_000, "Columns": 30_000}, "limit"),
        (EVEN[:1], {"NumberOfFrames": 9_000_000}, "limit"),
        (np.repeat(EVEN, 2), {}, "two slices at one position"),
    ],
)
def test_refusals_name_the_cause(tmp_path, depths, tags, cause):
    with pytest.raises(InputError, match=cause):
        read_scan(write_series(tmp_path, depths, **tags))


def test_two_passes_in_one_series_are_not_interleaved(tmp_path):
    write_series(tmp_path / "plain", EVEN, AcquisitionNumber=1)
    write_series(tmp_path / "contrast", EVEN, AcquisitionNumber=2)
    assert list(read_specimen(tmp_path).readers) == ["1a", "1b"]
    assert read_scan(tmp_path, "1b").image.GetDepth() == len(EVEN)


def test_two_patients_are_two_specimens_and_are_not_named(tmp_path):
    write_series(tmp_path, EVEN, PatientName="Doe^Jane")
    write_series(tmp_path, EVEN[:12], series=2, PatientID="2")
    specimens = find_specimens(tmp_path)
    assert [read_scan(source).image.GetDepth() for source in specimens.values()] == [30, 12]
    assert "doe" not in "".join(specimens).lower()
    with pytest.raises(InputError, match="more than one patient"):
        read_specimen(tmp_path)


@pytest.mark.parametrize("kept_bytes", [0, 100, 300, 2000])
def test_a_slice_cut_short_is_never_read_silently(tmp_path, kept_bytes):
    file = write_series(tmp_path, EVEN) / "IM1_3"
    file.write_bytes(file.read_bytes()[:kept_bytes])
    try:
        notes = read_scan(tmp_path).notes
    except InputError as error:
        assert "IM1_3" in str(error)
    else:
        assert "interpolated" in notes[-1]


def test_a_zip_that_is_too_large_damaged_or_of_other_files_is_refused(tmp_path, slices, monkeypatch):
    archive = STORED["Zip"](slices, tmp_path)
    (tmp_path / "cut.zip").write_bytes(archive.read_bytes()[:-200])
    with zipfile.ZipFile(tmp_path / "meshes.zip", "w") as meshes:
        meshes.writestr("jaw.stl", "solid")
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10_000)
    for name, cause in (("study", "the limit"), ("cut", "cut short"), ("meshes", "No DICOM images")):
        with pytest.raises(InputError, match=cause):
            read_specimen(tmp_path / f"{name}.zip")


def test_each_slice_has_its_own_rescale(tmp_path, slices):
    save(slices[::2], tmp_path, "even{}")
    for number, one in enumerate(load_slices(save(slices[1::2], tmp_path / "odd"))):
        one.set_pixel_data(one.pixel_array * 2 + 100, "MONOCHROME2", 16)
        save([one], tmp_path / "odd", f"{number:05}.dcm", RescaleSlope=0.5, RescaleIntercept=-1074)
    assert_is_in_place(read_scan(tmp_path).image)


def test_a_real_series_reads_as_in_itk(data):
    folder = data / "ct" / "head-neck-dicom"
    ours = read_scan(folder).image
    theirs = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    assert ours.IsSameImageGeometryAs(theirs)
    assert np.array_equal(sitk.GetArrayViewFromImage(ours), sitk.GetArrayViewFromImage(theirs))
