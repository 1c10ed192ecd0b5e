"""Performance with counts and 95% intervals. Female is the positive class."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from scipy import optimize, special, stats

from inference_core.arrays import Flags, Floats
from inference_core.methods.verdict import Sex

DRAWS = 4000
MIN_TO_RESAMPLE = 3
METRICS = (
    *("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity", "ppv", "npv", "mcc"),
    *("brier", "calibration_intercept"),
)
_Z = special.ndtri(0.975)

Outcome = tuple[Sex | Literal["refused"], float] | None  # the call and `p_female`; None without a lean
Figure = tuple[float, Sequence[float] | None]  # with its interval


def summarize(outcomes: Sequence[Outcome], is_female: Flags) -> dict[str, Any]:
    """The metrics take each specimen as the sex it leans to. Undefined ones are None."""
    p_female, truth = answered(outcomes, is_female)
    leans = p_female > 0.5
    shares = {
        "accuracy": leans == truth,
        "sensitivity": leans[truth],
        "specificity": ~leans[~truth],
        "ppv": truth[leans],
        "npv": ~truth[~leans],
    }
    figures: dict[str, Figure] = {
        name: (hits.mean(), proportion(hits)["interval"]) for name, hits in shares.items() if len(hits)
    }
    if truth.any() and not truth.all():
        figures |= {"auc": auc(p_female, truth), **_of_both_sexes(leans, truth), **_fit(p_female, truth)}
    return {
        **{name: _rounded(figures[name][0]) if name in figures else None for name in METRICS},
        "intervals": {name: ends and list(map(_rounded, ends)) for name, (_, ends) in figures.items()},
        **count_calls(outcomes, is_female),
    }


def answered(outcomes: Sequence[Outcome], is_female: Flags) -> tuple[Floats, Flags]:
    """`p_female` and the truth, of those with a lean."""
    is_answered = np.array([bool(outcome) for outcome in outcomes], bool)
    return np.array([outcome[1] for outcome in outcomes if outcome]), is_female[is_answered]


def count_calls(outcomes: Sequence[Outcome], is_female: Flags) -> dict[str, Any]:
    calls = np.array([outcome[0] if outcome else "refused" for outcome in outcomes])
    leans = np.array([("female" if outcome[1] > 0.5 else "male") if outcome else "" for outcome in outcomes])
    return {
        sex: {
            "leans_right": proportion(leans[members] == sex),
            "leans_wrong": proportion(leans[members] == other),
            "right": proportion(calls[members] == sex),
            "wrong": proportion(calls[members] == other),
            "indeterminate": proportion(calls[members] == "indeterminate"),
            "refused": proportion(calls[members] == "refused"),
        }
        for sex, other, members in (("female", "male", is_female), ("male", "female", ~is_female))
    }


def proportion(outcomes: Flags) -> dict[str, Any]:
    """A count with its exact (Clopper-Pearson) interval."""
    count, total = int(outcomes.sum()), len(outcomes)
    interval = stats.binomtest(count, total).proportion_ci() if total else (0, 1)
    return {"count": count, "of": total, "interval": list(map(_rounded, interval))}


def auc(scores: Floats, is_female: Flags) -> Figure:
    """With Newcombe's score interval. A bootstrap of few people is too narrow, or a mere point."""
    women, men = int(is_female.sum()), int((~is_female).sum())
    found = (stats.rankdata(scores)[is_female].sum() - women * (women + 1) / 2) / (women * men)

    def excess(area: float) -> float:
        pairs = ((women + men) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return float((area - found) ** 2 - _Z**2 * area * (1 - area) * (1 + pairs) / (women * men))

    inside = np.clip(found, 1e-9, 1 - 1e-9)
    return found, [end if end == found else optimize.brentq(excess, inside, end) for end in (0, 1)]


def _of_both_sexes(leans: Flags, truth: Flags) -> dict[str, Figure]:
    """Intervals from Jeffreys' posterior of each sex's share of right leans."""
    rng, share = np.random.default_rng(0), truth.mean()
    women, men = (
        np.r_[hits.mean(), rng.beta(hits.sum() + 0.5, (~hits).sum() + 0.5, DRAWS)]
        for hits in (leans[truth], ~leans[~truth])
    )
    leaning = share * women + (1 - share) * (1 - men)
    mcc = (women + men - 1) * np.sqrt(share * (1 - share) / (leaning * (1 - leaning)).clip(1e-12))
    return {"balanced_accuracy": _with_interval((women + men) / 2), "mcc": _with_interval(mcc)}


def _fit(p_female: Floats, truth: Flags) -> dict[str, Figure]:
    """Each sex weighs half, as in the probabilities' prior. Intervals by bootstrap within each sex."""
    rng, odds = np.random.default_rng(0), special.logit(p_female.clip(1e-6, 1 - 1e-6))
    sizes = np.bincount(truth)
    weights = np.empty((1 + DRAWS * (sizes.min() >= MIN_TO_RESAMPLE), len(truth)))
    for members, size in zip((~truth, truth), sizes, strict=True):
        drawn = rng.multinomial(size, np.full(size, 1 / size), len(weights) - 1)
        weights[:, members] = np.vstack([np.ones(size), drawn]) / (2 * size)
    intercept = optimize.brentq(lambda shift: weights[0] @ (truth - special.expit(odds + shift)), -30, 30)
    shifted = special.expit(odds + intercept)
    steps = weights @ (truth - shifted) / (weights[0] @ (shifted * (1 - shifted)))
    return {
        "brier": _with_interval(weights @ np.square(p_female - truth)),
        "calibration_intercept": _with_interval(intercept + steps),
    }


def _with_interval(values: Floats) -> Figure:
    """The first is the observed one."""
    low, high = np.percentile(values, [2.5, 97.5])
    return values[0], [min(low, values[0]), max(high, values[0])] if len(values) > 1 else None


def agreement(ours: Floats, theirs: Floats) -> dict[str, Any]:
    """Bland and Altman's bias, with its interval, and limits of agreement."""
    differences = ours - theirs
    bias, spread, count = differences.mean(), differences.std(ddof=1), len(differences)
    margin = stats.t.ppf(0.975, count - 1) * spread / np.sqrt(count)
    return {
        "count": count,
        "bias": _rounded(float(bias)),
        "interval": [_rounded(bias - margin), _rounded(bias + margin)],
        "limits": [_rounded(bias - _Z * spread), _rounded(bias + _Z * spread)],
    }


def _rounded(value: float) -> float:
    return round(float(value), 3) + 0.0
