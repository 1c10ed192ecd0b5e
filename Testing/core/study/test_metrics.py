import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from inference_core.study.metrics import auc, summarize


def test_auc_is_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    is_female = rng.random(60) < 0.3
    scores = rng.integers(0, 4, 60) + is_female * 1.0
    result = auc(scores, is_female)
    assert result["value"] == pytest.approx(roc_auc_score(is_female, scores), abs=0.001)
    assert result["interval"][0] < result["value"] < result["interval"][1]


def test_errors_are_counted_for_each_sex():
    women = [("female", 0.95), ("indeterminate", 0.4)]
    men = [("male", 0.02), ("female", 0.97), ("indeterminate", 0.3), None]
    summary = summarize([*women, *men], np.arange(6) < 2)
    counts = {sex: {name: cell["count"] for name, cell in summary[sex].items()} for sex in ("female", "male")}
    assert counts["female"] == {"leans_wrong": 1, "right": 1, "wrong": 0, "indeterminate": 1, "refused": 0}
    assert counts["male"] == {"leans_wrong": 1, "right": 1, "wrong": 1, "indeterminate": 1, "refused": 1}
    assert summary["female"]["wrong"]["interval"] == [0, 0.842]
