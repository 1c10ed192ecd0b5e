from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from inference_core import InputError
from inference_core.methods.calibration import Calibration
from inference_core.methods.verdict import Decision, Rules, SizeChange, Verdict, size_change

TYPICAL = {"female": 0.5, "male": 0.5}


def calibration(men=40, women=10, **rules):
    return Calibration(np.array([men, women]), np.array([-1.5, 1.5]), 1.0, 1.0, Rules(**rules))


def verdict(p_female, typicality=TYPICAL):
    return Verdict(p_female, (0, 1), p_female / (1 - p_female), typicality, 0.9)


@pytest.mark.parametrize(
    ("p_female", "sex"), [(0.05, "male"), (0.11, "indeterminate"), (0.89, "indeterminate"), (0.91, "female")]
)
def test_a_call_needs_a_posterior_of_090(p_female, sex):
    assert verdict(p_female).sex == sex


def test_the_evidence_is_capped_at_the_samples_size():
    female, male = (calibration().judge(score, TYPICAL) for score in (99, -99))
    assert (female.likelihood_ratio, male.likelihood_ratio) == pytest.approx((50, 1 / 50))
    assert (female.p_female, male.p_female) == pytest.approx((50 / 51, 1 / 51))


def test_the_prior_moves_the_posterior_but_not_the_evidence():
    even, skewed = (calibration(prior_female=prior).judge(1, TYPICAL) for prior in (0.5, 0.8))
    assert skewed.likelihood_ratio == even.likelihood_ratio
    assert logit([skewed.p_female, *skewed.interval]) == pytest.approx(
        logit([even.p_female, *even.interval]) + np.log(4)
    )
    assert (even.sex, skewed.sex) == ("indeterminate", "female")


def test_a_prior_makes_no_call_against_the_bone():
    result = calibration(prior_female=0.99).judge(-0.5, TYPICAL)
    assert result.p_female > 0.9
    assert result.sex == "indeterminate"


def test_the_own_population_drops_the_allowance_but_not_the_samples_doubt():
    own = calibration(own_population=True).judge(1, TYPICAL)
    assert calibration().judge(1, TYPICAL).p_female < 0.85 < 0.9 < own.p_female < 1 / (1 + np.exp(-3))


def test_error_rates_are_those_of_simulated_cases():
    model = calibration(400, 400, prior_female=0.7, threshold=0.85)
    quantiles = np.sort(np.random.default_rng(0).normal(size=200_000))[250::500]
    for sex, other, mean in (("male", "female", -1.5), ("female", "male", 1.5)):
        verdicts = [model.judge(score, TYPICAL) for score in mean + 2**0.5 * quantiles]
        calls, leans = np.array([(result.sex, result.favoured) for result in verdicts]).T
        seen = {
            "leans_wrong": (leans == other).mean(),
            "wrong": (calls == other).mean(),
            "right": (calls == sex).mean(),
        }
        assert model.error_rates()[sex] == pytest.approx(seen, abs=0.01)


def test_the_check_can_only_withhold_a_call():
    call = verdict(0.95)
    assert Decision(call, verdict(0.6)).sex == "female"
    assert Decision(call, verdict(0.4)).sex == "indeterminate"
    assert Decision(call, replace(call, typicality={"female": 0.001, "male": 0.0})).sex == "indeterminate"
    assert Decision(verdict(0.6), call).sex == "indeterminate"


def test_the_least_change_of_size_is_found():
    assert size_change(lambda scale: Decision(verdict(0.95 if scale < 1.032 else 0.8), None)) == SizeChange(
        3.5, "indeterminate"
    )
    assert size_change(lambda scale: Decision(verdict(0.95), None)) is None


@pytest.mark.parametrize(
    "rules", [{"prior_female": 0}, {"prior_female": np.nan}, {"threshold": 90}, {"threshold": 0.3}]
)
def test_impossible_rules_are_refused(rules):
    with pytest.raises(InputError, match="must lie"):
        Rules(**rules)
