"""Choose a filter, a linear classifier, its setting and its variables, by cross-validation in one sample."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from inference_core.arrays import Flags, Floats, Integers
from inference_core.methods.osteometric.linear import LinearModel
from inference_core.methods.osteometric.variables import Sample, alike_in_groups, correlated_with_sex
from inference_core.progress import Progress, steps

INNER_FOLDS = 5
ELIMINATION_STEPS = 10
# The best of a hundred rivals leads by chance, so it must lead the plain model by this many standard errors.
MIN_LEAD = 2.0

FILTERS: dict[str, Callable[[Sample], Integers]] = {
    "none": lambda sample: np.arange(len(sample.names)),
    "group": alike_in_groups,
    "correlation": correlated_with_sex,
}
Setting = float | str
CLASSIFIERS: dict[str, Callable[[Setting], Any]] = {
    "lda": lambda shrinkage: LinearDiscriminantAnalysis("lsqr", shrinkage, priors=[0.5, 0.5]),
    "logistic": lambda cost: LogisticRegression(alpha=1 / float(cost), class_weight="balanced", max_iter=300),
    "svm": lambda cost: SVC(C=cost, kernel="linear", class_weight="balanced"),
}
GRIDS: dict[str, tuple[Setting, ...]] = {
    "lda": ("auto", 0.1, 0.6),
    "logistic": (0.01, 0.1, 1.0),
    "svm": (0.003, 0.03, 0.3),
}


@dataclass(frozen=True)
class Candidate:
    filter: str
    classifier: str
    setting: Setting
    most: int  # variables
    scores: Floats  # of each person while held out; the sexes that it was fitted on average -0.5 and 0.5
    hits: Floats  # their mean is the balanced accuracy

    @property
    def accuracy(self) -> float:
        return float(self.hits.mean())


@dataclass(frozen=True)
class Selection:
    model: LinearModel
    chosen: Candidate
    plain: Candidate  # shrinkage LDA on every variable
    paths: list[list[Candidate]]  # for each filter and classifier, from all variables down


def select(sample: Sample, only: str | None, seed: int, progress: Progress) -> Selection:
    """With `only`, the best of that classifier. Else the plain model, unless another clearly beats it."""
    with warnings.catch_warnings(action="ignore"):  # of constant columns, and of slow convergence
        search = _Search(sample, seed)
        plain = next(search.path("none", "lda", "auto", [len(sample.names)]))
        families = list(product(filter(search.leaves_some, FILTERS), [only] if only else CLASSIFIERS))
        paths = [search.tuned(*family) for family in steps(families, "choosing a classifier", progress)]
        best = max((each for path in paths for each in path), key=lambda each: (each.accuracy, -each.most))
        lead = best.hits - plain.hits
        chosen = best if only or lead.mean() > MIN_LEAD * lead.std() / np.sqrt(len(lead)) else plain
        return Selection(_fitted(sample, chosen), chosen, plain, paths)


class _Search:
    def __init__(self, sample: Sample, seed: int) -> None:
        self._sample, is_female = sample, sample.is_female
        count = min(INNER_FOLDS, np.bincount(is_female).min())
        self._folds = [
            (training, sample.of_people(held).standardised(training), held)
            for kept, held in StratifiedKFold(count, shuffle=True, random_state=seed).split(
                is_female, is_female
            )
            for training in [sample.of_people(kept)]
        ]
        self._columns = {name: [keep(fold[0]) for fold in self._folds] for name, keep in FILTERS.items()}

    def leaves_some(self, filter: str) -> bool:
        return all(map(len, [*self._columns[filter], FILTERS[filter](self._sample)]))

    def tuned(self, filter: str, classifier: str) -> list[Candidate]:
        """The grid search on all that the filter leaves, then the elimination under its best setting."""
        sizes = _sizes(len(self._sample.names))
        sizes = [size for size in sizes if size >= max(map(len, self._columns[filter]))][-1:] + [
            size for size in sizes if size < max(map(len, self._columns[filter]))
        ]
        paths = [self.path(filter, classifier, setting, sizes) for setting in GRIDS[classifier]]
        first, rest = max(((next(path), path) for path in paths), key=lambda pair: pair[0].accuracy)
        return [first, *rest]

    def path(
        self, filter: str, classifier: str, setting: Setting, sizes: Sequence[int]
    ) -> Iterator[Candidate]:
        is_female = self._sample.is_female
        eliminations = [
            _eliminate(training.standardised(), training.is_female, columns, classifier, setting, sizes)
            for (training, _, _), columns in zip(self._folds, self._columns[filter], strict=True)
        ]
        shares = len(is_female) / (2 * np.bincount(is_female))[is_female.astype(int)]
        for size, fits in zip(sizes, zip(*eliminations, strict=True), strict=True):
            scores = np.empty(len(is_female))
            for (_, lengths, held), (columns, weights, centres) in zip(self._folds, fits, strict=True):
                scores[held] = (lengths[:, columns] - centres) @ weights
            yield Candidate(filter, classifier, setting, size, scores, shares * ((scores > 0) == is_female))


def _sizes(most: int) -> list[int]:
    return sorted({round(size) for size in np.geomspace(most, 1, ELIMINATION_STEPS)}, reverse=True)


def _eliminate(
    lengths: Floats,
    is_female: Flags,
    columns: Integers,
    classifier: str,
    setting: Setting,
    sizes: Sequence[int],
) -> Iterator[tuple[Integers, Floats, Floats]]:
    """The columns, weights and centres at each size. scikit-learn's RFE keeps only its last model."""
    weights = np.ones(len(columns))
    for size in sizes:
        columns = columns[np.sort(np.argsort(-np.abs(weights), kind="stable")[:size])]
        weights = CLASSIFIERS[classifier](setting).fit(lengths[:, columns], is_female).coef_[0]
        men, women = (lengths[is_female == sex][:, columns].mean(0) for sex in (False, True))
        yield columns, weights / max(weights @ (women - men), 1e-9), (men + women) / 2


def _fitted(sample: Sample, chosen: Candidate) -> LinearModel:
    columns = FILTERS[chosen.filter](sample)
    sizes = [
        len(columns),
        *(size for size in _sizes(len(sample.names)) if chosen.most <= size < len(columns)),
    ]
    *_, (columns, weights, centres) = _eliminate(
        sample.standardised(), sample.is_female, columns, chosen.classifier, chosen.setting, sizes
    )
    means, spreads = (part[columns] for part in sample.scaling())
    sex = sample.is_female.astype(int)
    score_means = np.array([chosen.scores[sex == each].mean() for each in (0, 1)])
    return LinearModel(
        tuple(sample.names[column] for column in columns),
        chosen.classifier,
        weights / spreads,
        means + centres * spreads,
        np.bincount(sex),
        score_means,
        max(float((chosen.scores - score_means[sex]).var(ddof=2)), 1e-9),
    )
