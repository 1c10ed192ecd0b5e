"""What holds for every study, on tables of measurements, which are quick."""

import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

from inference_core import InputError, estimate, evaluate, load_model, train, write_report
from inference_core.app.cli import app
from inference_core.osteometry import STABLE_MEASUREMENTS
from Testing.standins.cohorts import measurement_rows, write_rows

MARKUP = '=<script>alert("x")</script>$^$'


def test_a_model_carries_its_sample_and_validation_into_the_case_report(tmp_path, mean_jaw):
    rows = [row | {"group": MARKUP, "id": f"{MARKUP}{row['id']}"} for row in measurement_rows(40)]
    file = tmp_path / "lab.safetensors"
    study = train(write_rows(rows, tmp_path / "lab.csv"), file, name="Split 1", description=MARKUP)
    assert study.figures["auc"] > 0.85
    assert b"p17" not in file.read_bytes()[:5000]
    for source in (mean_jaw, {"CDL": 108, "GOG": 90}):
        result = estimate(source, model=file, own_population=True)
        assert (result.model, result.method, result.likelihood_ratio_cap) == ("Split 1", "osteometric", 80)
    write_report(result, tmp_path / "case.html")
    case, page = ((tmp_path / name).read_text("utf-8") for name in ("case.html", "lab-study/study.html"))
    assert "40 men and 40 women" in case
    assert "Cross-validated by person in 5 folds" in case
    assert f"{study.figures['own_population']['male']['right']['count']} of 40" in case
    assert "&lt;script&gt;" in case
    assert "<script>" not in case + page
    with (tmp_path / "lab-study/predictions.csv").open(encoding="utf-8-sig") as table:
        saved = list(csv.DictReader(table))
    assert {row["fold"] for row in saved} == set("12345")
    assert {(row["input"][:2], row["group"][:2]) for row in saved} == {("'=", "'=")}


def test_a_persons_own_sex_never_reaches_the_model_that_tests_them(tmp_path):
    predictions = train(write_rows(rows := measurement_rows(15), tmp_path / "a.csv")).predictions
    for prediction in predictions[:4]:
        others = [row for row, one in zip(rows, predictions, strict=True) if one.fold != prediction.fold]
        alone = train(write_rows(others, tmp_path / "b.csv")).model
        assert estimate(prediction.specimen.measurements, model=alone).p_female == prediction.outcome[1]


def test_shuffled_sexes_give_chance_and_say_so(tmp_path):
    rows, rng = measurement_rows(60), np.random.default_rng(0)
    sexes = rng.permutation([row["sex"] for row in rows])
    study = train(
        write_rows([row | {"sex": sex} for row, sex in zip(rows, sexes, strict=True)], tmp_path / "a.csv")
    )
    low, high = study.figures["intervals"]["auc"]
    assert low < 0.5 < high
    assert "does not show that it is better than chance" in study.model.caveat
    assert study.figures["by_threshold"][4]["called"]["count"] == 0


def test_each_person_counts_once_and_every_row_left_out_has_its_reason(tmp_path):
    rows = measurement_rows(10)
    odd = [rows[0] | {"bicondylar_breadth": 120}, rows[1] | {"id": "copy"}]
    odd += [{**rows[2], "id": "child", "age": 12}, {**rows[3], "id": "unsexed", "sex": ""}]
    study = train(write_rows(rows + odd, tmp_path / "a.csv"))
    assert len(study.predictions) == 20
    assert study.collection.left_out == {
        "p0 (row 22)": "Each person counts once. This is another specimen of p0.",
        "copy": "A duplicate. It has the content of p1.",
        "child": "Younger than 18.",
        "unsexed": "No sex is recorded.",
    }


@pytest.mark.parametrize("change", [{"sex": "F", "bicondylar_breadth": 120}, {"sex": "F", "id": "copy"}])
def test_one_person_with_two_sexes_is_an_error(tmp_path, change):
    rows = measurement_rows(10)
    with pytest.raises(InputError, match="one is recorded as female and the other as male"):
        train(write_rows([*rows, rows[0] | change], tmp_path / "a.csv"))


def test_too_few_of_one_sex_is_an_error(tmp_path):
    rows = [row for number, row in enumerate(measurement_rows(30)) if row["sex"] == "M" or number < 8]
    with pytest.raises(InputError, match="5 of each sex are needed, but there are 30 male and 4 female"):
        train(write_rows(rows, tmp_path / "a.csv"))


def test_the_smallest_collection_gives_a_sound_model(tmp_path):
    study = train(write_rows(measurement_rows(5), tmp_path / "a.csv"))
    assert all(0 < one.outcome[1] < 1 for one in study.predictions if one.outcome)
    assert estimate({"CDL": 140, "GOG": 115}, model=study.model).likelihood_ratio == pytest.approx(0.1)


def test_confounding_is_pointed_out_and_stays_with_the_model(tmp_path):
    rows = [
        row | {"site": "AB"[(row["sex"] == "F") != (number % 7 == 0)], "group": "XY"[number // 2 % 2]}
        for number, row in enumerate(measurement_rows(21))
    ]
    study = train(write_rows(rows, tmp_path / "a.csv"))
    assert study.collection.confounders == {"site": "A: 18 men, 3 women; B: 3 men, 18 women"}
    assert "confounded with site" in estimate({"CDL": 120, "GOG": 100}, model=study.model).warnings[0]


def test_gaps_in_the_table_leave_the_covariance_as_it_was(tmp_path):
    rows, rng = measurement_rows(150), np.random.default_rng(0)
    gappy = [
        {key: "" if key in STABLE_MEASUREMENTS and rng.random() < 0.25 else row[key] for key in row}
        for row in rows
    ]
    gappy = [row | {"mandibular_angle": ""} if row["sex"] == "F" else row for row in gappy]
    whole, partial = (
        train(write_rows(table, tmp_path / "a.csv"), folds=2).model.discriminant for table in (rows, gappy)
    )
    lengths = [index for index, name in enumerate(whole.names) if name != "mandibular_angle"]
    assert list(partial.names) == [whole.names[index] for index in lengths]
    assert partial.covariance.sum() == pytest.approx(
        whole.covariance[np.ix_(lengths, lengths)].sum(), rel=0.1
    )


def test_evaluate_shows_a_shifted_population_and_leaves_out_known_people(tmp_path):
    known = measurement_rows(30)
    model = train(write_rows(known, tmp_path / "a.csv")).model
    smaller = [
        row | {name: round(0.95 * row[name], 1) for name in STABLE_MEASUREMENTS} | {"id": f"new {row['id']}"}
        for row in measurement_rows(50, seed=1)
    ]
    study = evaluate(write_rows(smaller + known[:3], tmp_path / "b.csv"), model=model)
    assert (len(study.predictions), sorted(study.collection.left_out)) == (100, ["p0", "p1", "p2"])
    assert study.figures["intervals"]["calibration_intercept"][1] < 0
    assert study.figures["specificity"] < study.figures["size_alone"]["specificity"]
    assert sum(band["male"]["right"]["of"] for band in study.figures["by_age"].values()) == 50
    assert study.is_held_out
    assert not evaluate(tmp_path / "a.csv", model=model).record()["held_out"]


def test_a_model_knows_its_own_table_of_few_measurements(tmp_path):
    rows = [{"sex": row["sex"], "CDL": round(row["bicondylar_breadth"])} for row in measurement_rows(20)]
    study = train(write_rows(rows, tmp_path / "a.csv"))
    assert len(study.predictions) == 40
    assert not evaluate(write_rows(rows[::-1], tmp_path / "b.csv"), model=study.model).is_held_out


def test_the_commands_print_their_figures(tmp_path):
    table, file = write_rows(measurement_rows(20), tmp_path / "a.csv"), tmp_path / "new" / "lab.safetensors"
    trained = CliRunner().invoke(app, ["train", str(table), "--out", str(file), "--json"])
    assert json.loads(trained.stdout)["cross_validation"]["balanced_accuracy"] > 0.7
    assert json.loads(trained.stdout)["model_sha256"] == load_model(file).sha256
    assert json.loads(CliRunner().invoke(app, ["evaluate", str(table), "--json"]).stdout)["auc"] > 0.8
    assert (
        "NOT A VALIDATION" in CliRunner().invoke(app, ["evaluate", str(table), "--model", str(file)]).stdout
    )
    refused = CliRunner().invoke(app, ["train", str(table), "--out", str(file), "--recipe", "paper"])
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "needs the jaws' files" in refused.stderr


def test_no_file_of_the_users_is_overwritten(tmp_path):
    table = write_rows(measurement_rows(10), tmp_path / "predictions.csv")
    before = table.read_bytes()
    with pytest.raises(InputError, match="no model to replace"):
        train(table, table)
    with pytest.raises(InputError, match="not from a study"):
        evaluate(table, out=tmp_path)
    assert table.read_bytes() == before
