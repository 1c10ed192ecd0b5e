"""The cranial recipes beside plain shrinkage LDA: on the same folds, and with each group left out."""

from itertools import compress

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from inference_core import Cohort, train
from inference_core.progress import silent
from inference_core.report.presentation import describe_study
from inference_core.study.collection import gather
from inference_core.study.recipes import Fitter, sample_of
from inference_core.study.splits import deal_folds, sexes_of
from inference_core.study.training import cross_validate
from Testing.benchmarks.tables import table
from tools.reference_data import data_folder

REPEATS, FOLDS = 10, 5
RECIPES = {"discriminant": "The shipped recipe", "workflow": "`train`'s default"}
POPULATIONS = {"outcome": "unknown", "own_population": "own"}


def crania():
    cohort = Cohort(data_folder() / "cranial" / "ct-measurements.csv")
    return gather(cohort.entries(), cohort.preparation(None), 1, silent).people


def plain_lda(people, folds):
    sample, p_female = sample_of(people).usable(), np.empty(len(people))
    for fold in np.unique(folds):
        known, new = sample.of_people(folds != fold), sample.of_people(folds == fold)
        fitted = LinearDiscriminantAnalysis("lsqr", "auto").fit(known.standardised(), known.is_female)
        p_female[folds == fold] = fitted.predict_proba(new.standardised(known))[:, 1]
    return [("female" if p >= 0.9 else "male" if p <= 0.1 else "indeterminate", p) for p in p_female]


def outcomes(seed):
    """By method and population. Without a seed, each group is a fold."""
    people = crania()
    groups = np.unique([person.entry.group for person in people], return_inverse=True)[1]
    folds = groups if seed is None else deal_folds(people, FOLDS, seed)
    found = {("Plain shrinkage LDA", ""): plain_lda(people, folds)}
    for recipe, name in RECIPES.items():
        predictions = cross_validate(Fitter(recipe, 0, seed or 0), people, folds, silent)
        for field, population in POPULATIONS.items():
            found[name, population] = [getattr(prediction, field) for prediction in predictions]
    return found


def figures(runs, is_female):
    """The balanced accuracy of each run's leans, and the mean counts of right and wrong calls."""
    calls, leans = np.array([[call for call, _ in run] for run in runs]), np.array(runs)[..., 1].astype(float)
    is_right = (leans > 0.5) == is_female
    counts = [
        " / ".join(f"{(calls[:, own] == call).sum(1).mean():.3g}" for call in pair)
        for own, pair in ((is_female, ("female", "male")), (~is_female, ("male", "female")))
    ]
    return (is_right[:, is_female].mean(1) + is_right[:, ~is_female].mean(1)) / 2, counts


def on_landmarks(cohort):
    rows = dict(describe_study(train(cohort).record()))
    return [rows[name] for name in ("AUC", "Balanced accuracy", "Women", "Men")]


def report(map):
    people, calls = crania(), ["Women called right / wrong", "Men called right / wrong"]
    is_female, groups = sexes_of(people), np.array([person.entry.group for person in people])
    *repeats, by_group = map(outcomes, [*range(REPEATS), None])
    within, between = [], []
    for method in by_group:
        accuracy, counts = figures([repeat[method] for repeat in repeats], is_female)
        within.append(
            [*method, f"{accuracy.mean():.3f} ({accuracy.min():.3f} to {accuracy.max():.3f})", *counts]
        )
    for group in np.unique(groups):
        own = is_female[groups == group]
        for method, found in by_group.items():
            (accuracy,), counts = figures([list(compress(found, groups == group))], own)
            between.append(
                [f"{group}: {own.sum()} women, {(~own).sum()} men", *method, f"{accuracy:.2f}", *counts]
            )
    folder = data_folder() / "landmarks"
    sets = {
        "Nasal": Cohort(folder / "nasal.csv"),
        "Zvejnieki": Cohort(folder / "zvejnieki-specimens.csv", landmarks=folder / "zvejnieki.csv"),
    }
    others = [[name, *row] for name, row in zip(sets, map(on_landmarks, sets.values()), strict=True)]
    tables = (
        table(["Method", "Population", "Balanced accuracy", *calls], within),
        table(["Left out", "Method", "Population", "Balanced accuracy", *calls], between),
        table(["Landmarks", "AUC", "Balanced accuracy", "Women", "Men"], others),
    )
    return "\n\n".join(tables)
