import json
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from typer.testing import CliRunner

from inference_core.app.cli import app
from inference_core.progress import parse_line
from inference_core.report.presentation import probability
from Testing.standins.commands import read_table
from Testing.standins.dicom import write_series
from Testing.standins.dicom_variants import as_slices, load_slices, save


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, env={"COLUMNS": "200"})


@pytest.fixture
def jaw_file(mean_jaw, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mean_jaw.export("=čeljust [1].ply")
    return "=čeljust [1].ply"


def test_the_demo_says_that_it_is_synthetic_and_saves_every_file(tmp_path, head_estimate):
    result = run("demo", "--json", "--out", tmp_path)
    record = json.loads(result.stdout)
    assert result.exit_code == 0
    assert record["p_female"] == pytest.approx(head_estimate.p_female, abs=1e-4)
    assert "Synthetic" in record["warnings"][0]
    assert all(map(parse_line, result.stderr.splitlines()))
    files = {file.name for file in Path(record["folder"]).iterdir()}
    assert files == {
        "draft.npz",
        "result.json",
        "mask.seg.nrrd",
        "surface.vtk",
        "landmarks.mrk.json",
        "saliency.png",
        "report.html",
    }
    assert (tmp_path / "synthetic-head.nrrd").exists()


def test_a_refusal_is_a_line_and_a_row_and_does_not_stop_the_rest(jaw_file, mesh_estimate, tmp_path):
    result = run("estimate", "absent.stl", jaw_file, "--json", "--out", "out")
    refused, estimated = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert (refused["input"], refused["status"]) == ("absent.stl", "refused")
    assert estimated.items() >= {"input": jaw_file, "method": "pointnet", "segmenter": None}.items()
    assert estimated["p_female"] == pytest.approx(mesh_estimate.p_female, abs=0.01)
    rows = read_table(tmp_path / "out")
    assert rows[0]["reason"] == refused["reason"]
    assert float(rows[1]["bicondylar_breadth"]) == estimated["measurements"]["bicondylar_breadth"]
    assert rows[1]["input"] == f"'{jaw_file}"  # stays text in a spreadsheet


def test_a_second_run_keeps_other_results_and_replaces_its_own(jaw_file, tmp_path):
    run("estimate", jaw_file, "a/scan.nrrd", "--out", "out")
    Path(jaw_file).write_text("now damaged")
    run("estimate", "b/scan.nrrd", jaw_file, "--out", "out")
    rows = read_table(tmp_path / "out")
    assert [(row["status"], row["p_female"]) for row in rows] == [("refused", "")] * 3
    assert not list(tmp_path.rglob("surface.vtk"))


def test_each_patient_and_each_chosen_series_has_its_own_result(head, tmp_path):
    (like,) = load_slices(write_series(tmp_path / "like", [0]))
    save(as_slices(head[:, :, :170:2], like), tmp_path / "ct")
    write_series(tmp_path / "ct" / "b", np.arange(0, 60.0), series=2, PatientID="2")
    result = run("estimate", tmp_path / "ct", "--json", "--out", tmp_path / "out")
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["status"], second["status"], result.exit_code) == ("estimated", "refused", 1)
    assert "patient with series 2" in second["input"]
    run("estimate", tmp_path / "ct", "--series", 2, "--out", tmp_path / "out")
    assert [row["status"] for row in read_table(tmp_path / "out")] == ["estimated", "refused", "refused"]


def test_someone_elses_table_is_left_alone(jaw_file):
    Path("results.csv").write_text("my;own;notes")
    assert run("estimate", jaw_file, "--out", ".").exit_code == 2
    assert Path("results.csv").read_text() == "my;own;notes"


def test_plain_output_gives_the_result_in_words_with_its_caveat(jaw_file):
    output = run("estimate", jaw_file).stdout
    for expected in (
        jaw_file,
        "P(female)",
        "95% interval",
        "Bicondylar breadth",
        "not validated for casework",
    ):
        assert expected in output


def test_measure_gives_no_estimate_and_keeps_a_saved_one(jaw_file, tmp_path):
    estimated, measured = (
        json.loads(run(command, jaw_file, "--json", "--out", "out").stdout)
        for command in ("estimate", "measure")
    )
    assert measured["measurements"] == estimated["measurements"]
    assert not {"sex", "p_female"} & measured.keys()
    assert [row["status"] for row in read_table(tmp_path / "out")] == ["estimated", "measured"]
    assert (Path(estimated["folder"]) / "report.html").exists()
    assert "gonion_left" in (Path(measured["folder"]) / "landmarks.mrk.json").read_text()


def test_the_analysts_choices_reach_the_result_and_the_report(jaw_file):
    choices = ["--exclude", "CDL,GOG", "--prior-female", 0.3, "--threshold", 0.8, "--own-population"]
    record = json.loads(
        run("estimate", jaw_file, *choices, "--case", "Case 7", "--json", "--out", "out").stdout
    )
    assert (record["method"], list(record["absent"])) == (
        "osteometric",
        ["bicondylar_breadth", "bigonial_breadth"],
    )
    assert (
        record["settings"].items() >= {"prior_female": 0.3, "threshold": 0.8, "own_population": True}.items()
    )
    report = (Path(record["folder"]) / "report.html").read_text(encoding="utf-8")
    assert "Case 7" in report
    assert "excluded bicondylar breadth, bigonial breadth" in report


def test_a_saved_mask_and_landmarks_can_be_corrected_in_place(head_file, tmp_path):
    first = json.loads(run("estimate", head_file, "--json", "--out", tmp_path).stdout)
    mask, draft, landmarks = (
        Path(first["folder"], name) for name in ("mask.seg.nrrd", "draft.npz", "landmarks.mrk.json")
    )
    markups = json.loads(landmarks.read_text())
    markups["markups"][0]["controlPoints"][0]["position"][2] += 1
    landmarks.write_text(json.dumps(markups))
    options = ["--draft", draft, "--landmarks", landmarks, "--scan", head_file, "--confirmed"]
    second = json.loads(run("estimate", mask, *options, "--json", "--out", tmp_path).stdout)
    assert (second["p_female"], second["segmenter"]) == (first["p_female"], "builtin-2")
    assert second["edits"]["moved_landmarks"] == {"gnathion": pytest.approx(1, abs=0.02)}
    page = Path(second["folder"], "report.html").read_text(encoding="utf-8")
    assert "Confirmed by the analyst" in page and "Drawn by builtin-2" in page
    assert run("estimate", mask, mask, *options[:2]).exit_code == 2


def test_a_refusal_does_not_delete_landmarks_that_were_edited_in_place(jaw_file):
    folder = json.loads(run("estimate", jaw_file, "--json", "--out", "out").stdout)["folder"]
    landmarks = Path(folder, "landmarks.mrk.json")
    landmarks.write_text(landmarks.read_text().replace("gnathion", "gn"))
    assert run("estimate", jaw_file, "--landmarks", landmarks, "--out", "out").exit_code == 1
    assert '"gn"' in landmarks.read_text()


def test_each_set_of_typed_values_is_its_own_result(tmp_path):
    for breadth in ("CDL=134", "CDL = 104,5"):
        assert run("estimate", "--value", breadth, "--out", tmp_path).exit_code == 0
    assert [row["bicondylar_breadth"] for row in read_table(tmp_path)] == ["134.0", "104.5"]


def test_the_name_of_a_file_is_no_evidence(mean_jaw, tmp_path):
    files = [tmp_path / name for name in ("M_57_004.stl", "F_57_004.stl")]
    for file in files:
        mean_jaw.export(file)
    first, second = map(json.loads, run("estimate", *files, "--json").stdout.splitlines())
    assert first | {"input": ""} == second | {"input": ""}


def test_certainty_is_never_printed():
    assert [probability(value) for value in (0.0001, 0.5, 0.996)] == ["< 0.01", "0.50", "> 0.99"]


def test_segment_writes_the_librarys_mask(head_file, head_estimate, tmp_path):
    assert run("segment", head_file, "--out", tmp_path / "new" / "mask.nii.gz").exit_code == 0
    mask = sitk.ReadImage(tmp_path / "new" / "mask.nii.gz")
    assert mask.IsSameImageGeometryAs(head_estimate.mask)
    assert np.array_equal(sitk.GetArrayViewFromImage(mask), sitk.GetArrayViewFromImage(head_estimate.mask))


@pytest.mark.parametrize(
    "arguments",
    [
        ["estimate"],
        ["estimate", "a.stl", "--units", "feet"],
        ["estimate", "a.stl", "--model", "absent"],
        ["estimate", "a.stl", "--value", "CDL=118"],
        ["estimate", "--value", "118"],
        ["estimate", "--value", "CDL=118", "--value", "CDL=119"],
        ["estimate", "a.stl", "--threshold", "95"],
        ["estimate", "a.stl", "--case", "nowhere to go"],
        ["measure", "a.stl", "--exclude", "nose"],
        ["estimate", "a.stl", "--segmenter", "builtin", "--weights", "."],
        ["segment", "ct.nrrd", "--out", "mask.png"],
        ["segment", "ct.nrrd", "--out", "./ct.nrrd"],
    ],
    ids=" ".join,
)
def test_wrong_usage_exits_with_2(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ct.nrrd").touch()
    assert run(*arguments).exit_code == 2
