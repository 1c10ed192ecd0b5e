import json

import pytest

from inference_core import InputError
from inference_core.formats.folders import inputs_in
from inference_core.results import refusal_record
from Testing.standins.dicom import write_series


def test_each_file_and_each_dicom_subfolder_is_an_input(tmp_path):
    names = ["a.STL", "deep/er/b.nii.gz", "c.zip", "notes.txt", "._a.STL", ".trash/d.stl"]
    for name in [*names, "out/a-1/result.json", "out/a-1/mask.seg.nrrd"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(refusal_record("a", "b"), indent=2))
    (tmp_path / "deep/er/result.json").write_text('{"of": "another program"}')
    for series in ("one/study/1", "one/study/2", "two"):
        write_series(tmp_path / series, range(2))
    found = [path.relative_to(tmp_path).as_posix() for path in inputs_in(tmp_path)]
    assert found == ["a.STL", "c.zip", "deep/er/b.nii.gz", "one", "two"]
    assert inputs_in(tmp_path / "two") == [tmp_path / "two"]


def test_a_folder_with_nothing_to_estimate_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no DICOM"):
        inputs_in(tmp_path)


@pytest.mark.parametrize(
    ("scans", "files", "expected"),
    [
        ({"s1": ("A", 1, 1), "s2": ("A", 1, 2)}, [], ["."]),
        ({"2019": ("A", 1, 1), "2020": ("A", 2, 2)}, [], ["."]),
        ({"a": ("A", 1, 1), "b": ("B", 2, 2), "a again": ("A", 3, 3)}, [], ["a", "a again", "b"]),
        ({"x/a": ("A", 1, 1), "x/b": ("B", 2, 2), "y/c": ("C", 3, 3)}, [], ["x/a", "x/b", "y"]),
        ({"all/a": ("A", 1, 1), "all/b": ("B", 2, 2)}, [], ["all/a", "all/b"]),
        ({"s1": ("A", 1, 1), "s2": ("A", 1, 2), "s3": ("B", 2, 3)}, [], ["."]),
        ({".": ("A", 1, 1)}, ["mask.nrrd"], ["."]),
        ({".": ("A", 1, 1)}, ["a.stl", "b.stl", "c.vtk"], [".", "a.stl", "b.stl", "c.vtk"]),
        ({"ct": ("A", 1, 1), "copy": ("A", 1, 1)}, ["a.glb"], ["a.glb", "copy", "ct"]),
    ],
)
def test_an_archive_is_told_from_one_persons_scans(tmp_path, scans, files, expected):
    for folder, (patient, study, series) in scans.items():
        write_series(
            tmp_path / folder, range(2), series=series, PatientID=patient, StudyInstanceUID=f"1.{study}"
        )
    for name in files:
        (tmp_path / name).touch()
    assert [path.relative_to(tmp_path).as_posix() for path in inputs_in(tmp_path, each=False)] == expected


def test_linked_folders_are_followed_but_not_in_a_circle(tmp_path):
    for name in ("archive", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.stl").touch()
    (tmp_path / "archive" / "more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "archive")
    assert inputs_in(tmp_path / "archive") == [
        tmp_path / "archive" / name for name in ("a.stl", "more/a.stl")
    ]
