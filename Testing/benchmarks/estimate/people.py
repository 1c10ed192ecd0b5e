"""The cohort's jaws, each judged by the model that never saw its person."""

from scipy.special import logit

import inference_core
from tools.estimator.fitting import model_without
from tools.estimator.reference_jaws import FOLDS, cohort

CALL_HEADER = ["Sex", "Right call", "Wrong call", "Indeterminate", "Refused", "Leans wrong"]


def for_each_person(map, function):
    """`function` takes a row of the cohort. The folds' models are fitted first, if need be."""
    list(map(_fit, range(FOLDS)))
    return list(map(function, [person for _, person in cohort().iterrows()]))


def _fit(fold):
    model_without(fold)


def held_out(person, source, **options):
    """None for a refusal."""
    try:
        return inference_core.estimate(source, model=model_without(person.fold), **options)
    except inference_core.InputError:
        return None


def call_of(result):
    return result and (result.sex, result.p_female)


def log_odds(result):
    return logit(result.p_female)


def counted(proportion):
    low, high = proportion["interval"]
    return f"{proportion['count']} ({100 * low:.0f}\N{EN DASH}{100 * high:.0f}%)"


def call_rows(title, summary):
    outcomes = ("right", "wrong", "indeterminate", "refused", "leans_wrong")
    return [
        [
            title,
            f"{summary[sex]['right']['of']} {people}",
            *(counted(summary[sex][name]) for name in outcomes),
        ]
        for sex, people in (("female", "women"), ("male", "men"))
    ]


def scaled(mesh, factor):
    return mesh.copy().apply_scale(factor)
