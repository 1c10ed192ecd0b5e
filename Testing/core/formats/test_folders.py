import pytest

from inference_core import InputError
from inference_core.formats.folders import inputs_in
from Testing.standins.dicom import write_series


def test_each_file_and_each_dicom_subfolder_is_an_input(tmp_path):
    names = ["a.STL", "deep/er/b.nii.gz", "c.zip", "notes.txt", "._a.STL", ".trash/d.stl"]
    for name in [*names, "out/a-1/result.json", "out/a-1/mask.seg.nrrd"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    for series in ("one/study/1", "one/study/2", "two"):
        write_series(tmp_path / series, range(2))
    found = [path.relative_to(tmp_path).as_posix() for path in inputs_in(tmp_path)]
    assert found == ["a.STL", "c.zip", "deep/er/b.nii.gz", "one", "two"]
    assert inputs_in(tmp_path / "two") == [tmp_path / "two"]


def test_a_folder_with_nothing_to_estimate_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no DICOM"):
        inputs_in(tmp_path)
