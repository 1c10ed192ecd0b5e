import numpy as np
import pytest
from scipy.special import expit, ndtr
from sklearn import metrics
from sklearn.metrics import roc_auc_score

from inference_core.study.metrics import auc, summarize


def test_auc_is_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    is_female = rng.random(60) < 0.3
    scores = rng.integers(0, 4, 60) + is_female * 1.0
    area, (low, high) = auc(scores, is_female)
    assert area == pytest.approx(roc_auc_score(is_female, scores), abs=0.001)
    assert low < area < high


@pytest.mark.parametrize(("women", "men", "separation"), [(6, 37, 2.2), (25, 25, 1.0), (1, 7, 2.0)])
def test_the_auc_interval_covers_the_truth_even_for_few_people(women, men, separation):
    rng, is_female = np.random.default_rng(0), np.arange(women + men) < women
    intervals = [auc(rng.normal(separation * is_female), is_female)[1] for _ in range(400)]
    truth = ndtr(separation / 2**0.5)
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.93


def test_the_metrics_are_scikit_learns():
    rng = np.random.default_rng(0)
    truth = np.arange(900) < 300
    p_female = expit(2 * rng.normal(2 * truth - 1) + 0.8)  # the true log-odds, and 0.8 too female
    summary, leans = summarize([("indeterminate", p) for p in p_female], truth), p_female > 0.5
    expected = {
        "accuracy": metrics.accuracy_score(truth, leans),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, leans),
        "sensitivity": metrics.recall_score(truth, leans),
        "specificity": metrics.recall_score(~truth, ~leans),
        "ppv": metrics.precision_score(truth, leans),
        "npv": metrics.precision_score(~truth, ~leans),
        "mcc": metrics.matthews_corrcoef(truth, leans),
        "brier": metrics.brier_score_loss(truth, p_female, sample_weight=1 + truth),
    }
    assert {name: summary[name] for name in expected} == pytest.approx(expected, abs=0.001)
    assert all(low < summary[name] < high for name, (low, high) in summary["intervals"].items())
    low, high = summary["intervals"]["calibration_intercept"]
    assert -1.2 < low < -0.8 < high < -0.4


def test_what_one_sex_cannot_show_is_undefined():
    summary = summarize([("male", 0.02), ("indeterminate", 0.3), None], np.array([False, False, True]))
    assert (summary["specificity"], summary["sensitivity"], summary["auc"]) == (1, None, None)
    assert summarize([None], np.array([True]))["accuracy"] is None


def test_errors_are_counted_for_each_sex():
    women = [("female", 0.95), ("indeterminate", 0.4)]
    men = [("male", 0.02), ("female", 0.97), ("indeterminate", 0.3), None]
    summary = summarize([*women, *men], np.arange(6) < 2)
    counts = {sex: {name: cell["count"] for name, cell in summary[sex].items()} for sex in ("female", "male")}
    assert [counts[sex].pop("leans_right") for sex in counts] == [1, 2]
    assert counts["female"] == {"leans_wrong": 1, "right": 1, "wrong": 0, "indeterminate": 1, "refused": 0}
    assert counts["male"] == {"leans_wrong": 1, "right": 1, "wrong": 1, "indeterminate": 1, "refused": 1}
    assert summary["female"]["wrong"]["interval"] == [0, 0.842]
