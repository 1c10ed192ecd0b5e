"""What a model says of people that it was not fitted on, and what their size alone would say."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from inference_core.arrays import Floats, Integers
from inference_core.errors import InputError
from inference_core.methods.assessment import Judges, choose_judges, relative_size
from inference_core.methods.model import Model
from inference_core.methods.pointnet.reading import Reading
from inference_core.methods.verdict import Decision, Rules, Sex
from inference_core.progress import Progress, steps
from inference_core.study.metrics import Outcome
from inference_core.study.recipes import Fitted, sample_of
from inference_core.study.specimens import Specimen
from inference_core.study.splits import sexes_of


@dataclass(frozen=True)
class Prediction:
    specimen: Specimen
    model: Model
    fold: int | None = None
    refusal: str | None = None
    method: str | None = None
    decision: Decision | None = None
    outcome: Outcome = None
    own_population: Outcome = None  # without the allowance for size

    def call_at(self, threshold: float) -> Sex:
        if self.decision is None or self.refusal:
            return "indeterminate"
        return replace(self.decision, verdict=replace(self.decision.verdict, threshold=threshold)).sex


def predict(fitted: Fitted, specimen: Specimen, fold: int | None = None) -> Prediction:
    """The decision that `estimate` would give."""
    if specimen.refusal:
        return Prediction(specimen, fitted.model, fold, specimen.refusal)

    def judges(rules: Rules) -> Judges:
        classifier, shape = fitted.model.classifier, None
        if specimen.is_whole and classifier and fitted.embedder:
            shape = Reading(fitted.embedder.embed(specimen), classifier, classifier.calibration(rules))
        return choose_judges(fitted.model, shape, specimen.measurements, rules, specimen.damaged)

    try:
        unknown, own = judges(Rules()), judges(Rules(own_population=True))
    except InputError as error:
        return Prediction(specimen, fitted.model, fold, str(error))
    decision = unknown.decide()
    outcomes = _outcome(unknown, decision), _outcome(own, own.decide())
    return Prediction(specimen, fitted.model, fold, unknown.refusal, unknown.method, decision, *outcomes)


def predict_all(fitted: Fitted, people: Iterable[Specimen], progress: Progress) -> list[Prediction]:
    return [predict(fitted, person) for person in steps(list(people), "Testing", progress)]


def _outcome(judges: Judges, decision: Decision) -> Outcome:
    """A lean too weak to be given still counts: leaving it out would flatter the model."""
    return "refused" if judges.refusal else decision.sex, decision.verdict.p_female


def _mean_logs(lengths: Floats) -> Floats:
    """Of each person's lengths, each over its mean, so that a gap changes little. NaN without any."""
    logs = np.ma.log(np.ma.masked_invalid(lengths))
    return np.asarray((logs - logs.mean(0)).mean(1).filled(np.nan))


def by_size_alone(
    people: Sequence[Specimen], folds: Integers, judged: Sequence[Specimen] | None = None
) -> list[Outcome]:
    """A normal discriminant on log size, fitted without each fold. `judged` are copies to test instead."""
    sexes, outcomes = sexes_of(people), list[Outcome]([None] * len(people))
    has_jaws = any(person.is_whole for person in people)

    def log_sizes(specimens: Sequence[Specimen]) -> np.ndarray:
        if people[0].entry.bone != "mandible":
            return _mean_logs(sample_of(specimens).lengths)
        sizes = (one.centroid_size if has_jaws else relative_size(one.measurements) for one in specimens)
        return np.log(
            [size if size and not one.refusal else np.nan for size, one in zip(sizes, specimens, strict=True)]
        )

    sizes, new_sizes = log_sizes(people), log_sizes(judged or people)
    for fold in np.unique(folds):
        men, women = (sizes[(folds != fold) & np.isfinite(sizes) & (sexes == sex)] for sex in (False, True))
        if min(len(men), len(women)) < 2:
            continue
        variance = max(np.r_[men - men.mean(), women - women.mean()].var(ddof=2), 1e-9)
        slope, midpoint = (women.mean() - men.mean()) / variance, (women.mean() + men.mean()) / 2
        for index in np.flatnonzero((folds == fold) & np.isfinite(new_sizes)):
            p_female = float(special.expit(slope * (new_sizes[index] - midpoint)))
            lean: Sex = "female" if p_female > 0.5 else "male"
            outcomes[index] = (
                lean if max(p_female, 1 - p_female) >= Rules.threshold else "indeterminate",
                p_female,
            )
    return outcomes
