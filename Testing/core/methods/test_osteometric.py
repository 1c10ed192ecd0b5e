import numpy as np
import pytest

import inference_core
from inference_core import InputError
from inference_core.methods.osteometric.discriminant import fit_discriminant
from inference_core.methods.verdict import Rules
from inference_core.osteometry import DEFINITIONS, STABLE_MEASUREMENTS

LARGE = {"CDL": 132, "GOG": 108, "XRH": 73}


def simulate(count, rng):
    """Women's lengths are 8% less. Size varies by 3% within a sex, and each measurement by 4% more."""
    is_female = np.arange(count) % 2 == 1
    is_length = np.array([DEFINITIONS[name].unit == "mm" for name in STABLE_MEASUREMENTS])
    logs = np.outer(rng.normal(-0.08 * is_female, 0.03), is_length) + rng.normal(
        0, 0.04, (count, len(is_length))
    )
    values = np.exp(logs) * [DEFINITIONS[name].typical for name in STABLE_MEASUREMENTS]
    return [dict(zip(STABLE_MEASUREMENTS, row, strict=True)) for row in values], is_female


def test_each_subset_states_its_own_error():
    rng, rules = np.random.default_rng(0), Rules(own_population=True)
    model, (people, is_female) = fit_discriminant(*simulate(400, rng)), simulate(500, rng)
    stated = []
    for names in (["bicondylar_breadth"], STABLE_MEASUREMENTS):
        readings = [model.read({name: person[name] for name in names}, rules) for person in people]
        leans_female = np.array(
            [reading.offsets[0] @ reading.weights > reading.calibration.means.mean() for reading in readings]
        )
        stated.append(readings[0].calibration.error_rates()["male"]["leans_wrong"])
        assert stated[-1] == pytest.approx((leans_female != is_female).mean(), abs=0.04)
    assert stated[0] > 1.4 * stated[1]


def test_one_side_is_weaker_evidence_than_two():
    one, two = (
        inference_core.estimate({f"ramus_height_{side}": 72 for side in sides})
        for sides in (["left"], ["left", "right"])
    )
    assert two.p_female < one.p_female < 0.5


def test_a_jaws_own_values_give_its_consistency_check(mesh_estimate):
    typed = {
        key: value
        for key, value in mesh_estimate.measurements.items()
        if f"{key}_left" not in mesh_estimate.measurements
    }
    result = inference_core.estimate(typed)
    assert (result.method, result.surface) == ("osteometric", None)
    assert result.p_female == pytest.approx(mesh_estimate.discriminant.verdict.p_female)


def test_values_may_be_typed_as_people_type_them():
    typed = {
        " Bicondylar breadth": "132,0",
        "gog": " 108 mm",
        "max-ramus-height": "73.",
        "MAN": "",
        "WRB": np.nan,
    }
    result = inference_core.estimate(typed)
    assert (result.sex, result.p_female) == ("male", inference_core.estimate(LARGE).p_female)


def test_the_stated_change_of_size_does_alter_the_call():
    change = inference_core.estimate(LARGE).size_change
    calls = [
        inference_core.estimate({code: mm * (1 + percent / 100) for code, mm in LARGE.items()}).sex
        for percent in (change.percent, change.percent + 0.5)
    ]
    assert calls == [change.sex, "male"] == ["indeterminate", "male"]


def test_proportions_unlike_both_sexes_get_no_call():
    result = inference_core.estimate({"CDL": 150, "GOG": 80, "XRH": 85})
    assert result.p_female < 0.1
    assert result.sex == "indeterminate"
    assert "unlike both sexes" in result.warnings[-1]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"CDL": 11.8}, "Check its unit"),
        ({"CDL": "118 cm"}, "Check its unit"),
        ({"MAN": 55}, "from 90 to 155"),
        ({"CDL": 118, "bicondylar_breadth": 119}, "twice"),
        ({"XRH": 60, "XRH_left": 61}, "with and without a side"),
        ({"CDL": 118, "sex": "F"}, "Unknown measurement"),
        ({"CDL": None}, "No measurement"),
        ({"GNI": 30}, "needs some of these"),
        ({"MAN": 120}, "little better than chance"),
        ({"CDL": 88, "GOG": 72}, "Only adults"),
    ],
)
def test_values_that_support_no_estimate_are_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        inference_core.estimate(typed)
