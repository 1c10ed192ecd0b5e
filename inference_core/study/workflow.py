"""What a study of lengths shows besides its validation (Jerković et al. 2024). Nothing is chosen by it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from inference_core.arrays import Floats, Integers
from inference_core.methods.osteometric.allowances import Allowance
from inference_core.methods.osteometric.selection import Candidate, Selection
from inference_core.methods.osteometric.variables import Sample, group_differences
from inference_core.methods.verdict import Rules
from inference_core.progress import Progress, steps
from inference_core.study.metrics import summarize
from inference_core.study.recipes import sample_of
from inference_core.study.specimens import Specimen

COMPARED = ("balanced_accuracy", "accuracy", "ppv", "npv")


@dataclass(frozen=True, repr=False)
class Workflow:
    record: dict[str, Any]
    variables: list[dict[str, Any]]  # a row of tests and loadings for each, the most dimorphic first
    sample: Sample
    components: Floats  # (people, 2)
    shapley: dict[
        str, tuple[Floats, Floats]
    ]  # by variable: each person's value, and their standardised length


def describe_workflow(
    people: Sequence[Specimen],
    folds: Integers,
    selection: Selection,
    allowance: Allowance,
    seed: int,
    progress: Progress,
) -> Workflow:
    given = sample_of(people)
    sample = given.usable()
    with warnings.catch_warnings(action="ignore"):  # of constant columns, and of slow convergence
        pca = PCA(min(2, len(sample.names)), random_state=seed).fit(lengths := sample.standardised())
        classifiers = _compare_classifiers(given, folds, seed, progress)
        variables = _variables(sample, pca.components_.T * np.sqrt(pca.explained_variance_), selection)
    missing = dict(zip(given.names, given.missing.round(3).tolist(), strict=True))
    record = {
        "variables": len(sample.names),
        "dropped": {name: missing[name] for name in sorted(missing.keys() - sample.names)},
        "explained_variance": pca.explained_variance_ratio_.round(3).tolist(),
        "classifiers": classifiers,
        "searched": [[_candidate(each, len(sample.names)) for each in path] for path in selection.paths],
        "plain": _candidate(selection.plain, len(sample.names)),
        "chosen": _candidate(selection.chosen, len(selection.model.names))
        | {"measurements": list(selection.model.names)},
    }
    return Workflow(record, variables, sample, pca.transform(lengths), _shapley(sample, selection, allowance))


def _candidate(candidate: Candidate, most: int) -> dict[str, Any]:
    return {
        "filter": candidate.filter,
        "classifier": candidate.classifier,
        "setting": candidate.setting,
        "most": min(candidate.most, most),
        "balanced_accuracy": round(candidate.accuracy, 3),
    }


def _compare_classifiers(
    given: Sample, folds: Integers, seed: int, progress: Progress
) -> list[dict[str, Any]]:
    """Untuned, on the study's own folds."""
    classifiers = {
        "logistic": LogisticRegression(max_iter=300),
        "lda": LinearDiscriminantAnalysis(),
        "svm": SVC(),
        "forest": RandomForestClassifier(random_state=seed),
        "neighbours": KNeighborsClassifier(),
        "boosting": GradientBoostingClassifier(max_features="sqrt", random_state=seed),
    }
    leans = {pair: np.zeros(len(folds), bool) for pair in product(classifiers, ("raw", "standardised"))}
    for fold in steps(np.unique(folds).tolist(), "Comparing classifiers", progress):
        training = given.of_people(folds != fold).usable()
        tested = given.of_people(folds == fold).of_variables(training.names)
        scaled, (means, spreads) = (
            [each.standardised(training) for each in (training, tested)],
            training.scaling(),
        )
        for name, values in leans:
            known, new = [each * spreads + means for each in scaled] if values == "raw" else scaled
            leans[name, values][folds == fold] = (
                clone(classifiers[name]).fit(known, training.is_female).predict(new)
            )
    rows = []
    for (name, values), own in leans.items():
        figures = summarize([("indeterminate", float(lean)) for lean in own], given.is_female)
        intervals = {metric: figures["intervals"].get(metric) for metric in COMPARED}
        rows.append(
            {
                "classifier": name,
                "values": values,
                **{m: figures[m] for m in COMPARED},
                "intervals": intervals,
            }
        )
    return rows


def _variables(sample: Sample, loadings: Floats, selection: Selection) -> list[dict[str, Any]]:
    men, women = (sample.lengths[sample.is_female == sex] for sex in (False, True))
    summaries = [(np.nanmean(of, 0), np.nanstd(of, 0, ddof=1), np.isfinite(of).sum(0)) for of in (men, women)]
    test = stats.ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=False)
    columns = {
        "missing": sample.missing,
        **{
            f"{sex}_{name}": summary[place]
            for sex, summary in zip(("male", "female"), summaries, strict=True)
            for place, name in enumerate(("mean", "sd"))
        },
        "t": test.statistic,
        "p_sex": test.pvalue,
        "q_sex": stats.false_discovery_control(np.nan_to_num(test.pvalue, nan=1)),
        "p_groups_male": group_differences(sample, False),
        "p_groups_female": group_differences(sample, True),
        **{f"loading_{number}": column for number, column in enumerate(loadings.T, 1)},
    }
    chosen = set(selection.model.names)
    return [
        {"variable": sample.names[index], "chosen": sample.names[index] in chosen}
        | {name: float(f"{column[index]:.4g}") for name, column in columns.items() if column is not None}
        for index in np.argsort(-np.abs(test.statistic), kind="stable")
    ]


def _shapley(sample: Sample, selection: Selection, allowance: Allowance) -> dict[str, tuple[Floats, Floats]]:
    """In log-odds within the collection. For a linear model, each is its weight times the length's offset."""
    model = selection.model
    lengths = (used := sample.of_variables(model.names)).standardised()
    slope = model.calibration(allowance, Rules(own_population=True)).slope
    values = slope * model.weights * used.scaling()[1] * lengths
    order = np.argsort(-np.abs(values).mean(0), kind="stable")
    return {model.names[index]: (values[:, index], lengths[:, index]) for index in order}
