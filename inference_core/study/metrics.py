"""Performance with counts and 95% intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from inference_core.arrays import Flags, Floats
from inference_core.methods.verdict import Sex

RESAMPLES = 10_000


def auc(scores: Floats, is_female: Flags) -> dict[str, Any]:
    """Area under the ROC curve; the interval is a bootstrap of people within each sex."""
    wins = (np.sign(scores[is_female][:, None] - scores[~is_female]) + 1) / 2
    rng = np.random.default_rng(0)
    women, men = (rng.multinomial(n, np.full(n, 1 / n), RESAMPLES) / n for n in wins.shape)
    interval = np.percentile(((women @ wins) * men).sum(1), [2.5, 97.5])
    return {"value": round(float(wins.mean()), 3), "interval": interval.round(3).tolist()}


def proportion(outcomes: Flags) -> dict[str, Any]:
    """A count with its exact (Clopper-Pearson) interval."""
    count, total = int(outcomes.sum()), len(outcomes)
    interval = np.round(stats.binomtest(count, total).proportion_ci(), 3)
    return {"count": count, "of": total, "interval": interval.tolist()}


def summarize(outcomes: Sequence[tuple[Sex, float] | None], is_female: Flags) -> dict[str, Any]:
    """From each specimen's call and `p_female`, or None where it was refused."""
    calls = np.array([outcome[0] if outcome else "refused" for outcome in outcomes])
    p_female = np.array([outcome[1] if outcome else 0.5 for outcome in outcomes])
    summary = {"auc": auc(p_female, is_female)}
    for sex, other, members in (("female", "male", is_female), ("male", "female", ~is_female)):
        summary[sex] = {
            "leans_wrong": proportion(np.where(is_female, p_female < 0.5, p_female > 0.5)[members]),
            "right": proportion(calls[members] == sex),
            "wrong": proportion(calls[members] == other),
            "indeterminate": proportion(calls[members] == "indeterminate"),
            "refused": proportion(calls[members] == "refused"),
        }
    return summary
