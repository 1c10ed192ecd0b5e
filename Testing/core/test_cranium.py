import csv
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import inference_core
from inference_core import InputError, estimate, measure
from inference_core.app.cli import app
from inference_core.craniometry import MEASUREMENTS
from inference_core.methods.model import SHIPPED_CRANIAL_MODEL, SHIPPED_MODEL
from Testing.standins.skulls import WRITERS, skull, write_landmarks

TYPED = {"GOL": 176, "ZYB": 121.5, "BBH": 129, "NLH": 48}


def swapped(points, one, other):
    return points | {one: points[other], other: points[one]}


def run(*arguments):
    result = CliRunner().invoke(app, ["estimate", *map(str, arguments), "--json"])
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_47_landmarks_give_the_standard_measurements_and_1081_distances():
    measured = measure(skull())
    assert (list(measured.measurements), len(measured.distances)) == (list(MEASUREMENTS), 1081)
    assert measured.measurements["ZYB"] == measured.distances["zy_l-zy_r"] == 130
    assert measured.measurements["GOL"] == pytest.approx(np.hypot(180, 7))
    assert measured.warnings == ()


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_gives_one_result_and_a_missing_point_is_no_place(tmp_path, suffix):
    left = {name: point for name, point in skull().items() if name != "zy_r"}
    found = estimate(write_landmarks(skull() | {"zy_r": None}, tmp_path, suffix))
    assert found.record("") == estimate(left).record("")
    assert "ZYB" not in found.measurements
    assert (len(found.distances), found.warnings[1:]) == (46 * 45 // 2, ())


@given(st.integers(0, 999), st.sampled_from([1, -1]))
def test_pose_and_handedness_change_nothing(seed, hand):
    turn = hand * Rotation.random(random_state=seed).as_matrix()
    moved = estimate({name: turn @ point + seed for name, point in skull().items()})
    assert moved.p_female == pytest.approx(estimate(skull()).p_female)


@pytest.mark.parametrize("pair", [("zy_l", "eu_l"), ("b", "l"), ("g", "n"), ("ec_l", "ec_r"), ("pr", "ms_r")])
def test_swapped_landmarks_are_named_and_not_used(pair):
    result = estimate(swapped(skull(), *pair))
    assert set(pair) <= set(re.findall(r"\w+", result.warnings[1]))
    assert result.measurements.items() < measure(skull()).measurements.items()


def test_landmarks_in_another_order_or_unit_are_refused():
    names = np.random.default_rng(0).permutation(list(skull())).tolist()
    with pytest.raises(InputError, match="order"):
        estimate(dict(zip(names, skull().values(), strict=True)))
    with pytest.raises(InputError, match="as if in centimetres"):
        estimate(skull(0.1))
    assert estimate(skull(0.1), units="cm").p_female == pytest.approx(estimate(skull()).p_female)


def test_an_unnamed_list_with_a_point_left_out_is_refused(tmp_path):
    with pytest.raises(InputError, match="give all 47 in their order"):
        estimate(write_landmarks(dict(list(skull().items())[1:]), tmp_path, ".pts"))


@pytest.mark.parametrize("suffix", [".nts", ".pts", ".txt", ".mrk.json"])
def test_a_truncated_file_is_refused(tmp_path, suffix):
    path = write_landmarks(skull(), tmp_path, suffix)
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(InputError, match="Cannot read skull"):
        estimate(path)


@pytest.mark.parametrize("value", [17.6, 1760, "17 6", -176])
def test_a_value_out_of_human_range_is_named(value):
    with pytest.raises(InputError, match=r"cranial length \(GOL\) is given as"):
        estimate(TYPED | {"GOL": value})


def test_a_subset_has_its_own_error_and_names_what_it_does_not_use():
    few, more = (estimate(typed).record("")["discriminant"] for typed in ({"GOL": 176, "FOB": 30}, TYPED))
    assert (few["measurements"], few["unused"], more["unused"]) == (["GOL"], ["FOB"], [])
    for sex in ("female", "male"):
        assert few["error_rates"][sex]["leans_wrong"] > more["error_rates"][sex]["leans_wrong"]
    assert more["contributions"].keys() == {"GOL", "ZYB", "BBH", "NLH_L"}
    assert sum(more["contributions"].values()) == pytest.approx(np.log(more["likelihood_ratio"]), rel=0.1)


def test_an_unknown_population_lessens_the_certainty():
    small, large = (measure(skull(scale)).measurements for scale in (0.93, 1.07))
    assert 0.5 < estimate(small).p_female < estimate(small, own_population=True).p_female
    assert 0.5 > estimate(large).p_female > estimate(large, own_population=True).p_female


def test_a_skull_unlike_both_sexes_gets_no_call():
    result = estimate({"GOL": 150, "XCB": 180, "ZYB": 165, "AUB": 95, "BBH": 105}, own_population=True)
    assert result.sex == "indeterminate"
    assert "unlike both sexes" in result.warnings[-1]


def test_a_model_of_the_other_bone_is_refused(mean_jaw):
    with pytest.raises(InputError, match="cannot judge the cranium"):
        estimate(TYPED, model=SHIPPED_MODEL)
    with pytest.raises(InputError, match="cannot judge the mandible"):
        estimate(mean_jaw, model=SHIPPED_CRANIAL_MODEL)


def test_a_sheet_gives_a_result_for_each_row_and_a_bad_row_spoils_no_other(tmp_path):
    (sheet := tmp_path / "lubanje.csv").write_text(
        "Season 3\n\nID;Cranial length (GOL);zyb (mm);BBH;NLH;age\n"
        "=K1;176;121,5;129;48;\nK2;17,6;121,5;129;48;\nK3;176;0;n/a;48;40\nK4;176;121;129;48;12\n",
        "utf-8-sig",
    )
    clean, slipped, partial, child = run(sheet, "--out", tmp_path / "out")
    assert clean["p_female"] == round(estimate(TYPED).p_female, 4)
    assert ("row 5: K2" in slipped["input"], "GOL" in slipped["reason"]) == (True, True)
    assert list(partial["measurements"]) == ["GOL", "NLH_L"]
    assert "Only adults" in child["reason"]
    with (tmp_path / "out" / "results.csv").open(encoding="utf-8-sig") as file:
        assert [row["GOL"] for row in csv.DictReader(file)] == ["176.0", "", "176.0", ""]


def test_a_folder_of_landmark_files_is_a_batch(tmp_path):
    for suffix in WRITERS:
        write_landmarks(skull(), tmp_path, suffix)
    (tmp_path / "notes.txt").write_text("Digitised in spring.")
    assert [record["p_female"] for record in run(tmp_path)] == [round(estimate(skull()).p_female, 4)] * 6


def test_the_report_is_of_the_cranium(tmp_path):
    inference_core.write_report(estimate(skull()), path := tmp_path / "report.html")
    text = path.read_text("utf-8")
    assert "Sex estimate from the cranium" in text
    assert "139 men and 148 women" in text
    assert not re.search(r"\bjaw|mandible\b", text.partition("<body")[2])
