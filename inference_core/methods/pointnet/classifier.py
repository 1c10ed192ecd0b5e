"""StandardScaler and logistic regression on the embedding."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from inference_core.arrays import Flags, Floats, Integers
from inference_core.methods.calibration import Calibration, typicality
from inference_core.methods.verdict import Rules

# The first is a prior SD of about 3.5 on the log-odds; the last gives little but the difference of the means.
REGULARIZATION_CS = (0.05, 0.01, 0.002, 0.0004)
PUBLISHED_GRID = {
    "regression__alpha": [1 / c for c in (0.1, 0.5, 1, 5, 10)],
    "regression__max_iter": (500, 1000),
}
MAX_LEFT_OUT_IN_TURN = 60
TYPICALITY_AXES = 5


@dataclass(frozen=True)
class Classifier:
    """Pairs are (male, female). The scaler is folded into `weights` and `intercept`."""

    weights: Floats
    intercept: Floats
    counts: Integers
    score_means: Floats  # of held-out scores, which behave like those of new jaws
    score_variance: Floats
    population_variance: Floats  # of the score, from jaw size differing between populations
    embedding_means: Floats
    whitening: Floats  # (256, axes): Euclidean distance after it is Mahalanobis distance

    def score(self, embedding: Floats) -> float:
        """The logistic regression's own log-odds of female."""
        return float(embedding @ self.weights + self.intercept)

    def calibration(self, rules: Rules) -> Calibration:
        variances = float(self.score_variance), float(self.population_variance)
        return Calibration(self.counts, self.score_means, *variances, rules)

    def typicality(self, embedding: Floats) -> dict[str, float]:
        return typicality((embedding - self.embedding_means) @ self.whitening, self.counts)


def fit_classifier(embeddings: Floats, is_female: Flags, population_shift: Floats) -> Classifier:
    """For an encoder that never saw these people's sex. One row a person.

    `population_shift` is the embedding's change for one SD of population size. The regularization kept is
    the one whose cross-validated scores tell the sexes apart best.
    """
    from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict

    few = len(is_female) <= MAX_LEFT_OUT_IN_TURN
    folds = LeaveOneOut() if few else StratifiedKFold(min(10, *np.bincount(is_female)))

    def fit(c: float) -> Classifier:
        pipeline = _pipeline(c).fit(embeddings, is_female)
        scores = cross_val_predict(pipeline, embeddings, is_female, cv=folds, method="decision_function")
        return calibrated(pipeline, embeddings, is_female, population_shift, scores)

    return max(map(fit, REGULARIZATION_CS), key=_separation)


def fit_regression(embeddings: Floats, is_female: Flags) -> Any:
    """The published grid search on Matthews' correlation. Returns a fitted scikit-learn pipeline."""
    from sklearn.model_selection import GridSearchCV

    folds = min(5, *np.bincount(is_female))
    search = GridSearchCV(_pipeline(1.0), PUBLISHED_GRID, scoring="matthews_corrcoef", cv=folds)
    return search.fit(embeddings, is_female).best_estimator_


def calibrated(
    pipeline: Any, embeddings: Floats, is_female: Flags, population_shift: Floats, scores: Floats
) -> Classifier:
    """`scores` are these people's, from an encoder and a regression that were not fitted to their sex."""
    sex, scaler, regression = is_female.astype(int), pipeline["scaler"], pipeline["regression"]
    weights = regression.coef_[0] / scaler.scale_
    score_means = np.array([scores[sex == group].mean() for group in (0, 1)])
    embedding_means = np.array([embeddings[sex == group].mean(0) for group in (0, 1)])
    residuals = embeddings - embedding_means[sex]
    covariance = residuals.T @ residuals / (len(sex) - 2) + np.outer(population_shift, population_shift)
    variances, axes = np.linalg.eigh(covariance)
    return Classifier(
        weights=weights,
        intercept=np.array(regression.intercept_[0] - weights @ scaler.mean_),
        counts=np.bincount(sex),
        score_means=score_means,
        score_variance=np.array((scores - score_means[sex]).var(ddof=2)),
        population_variance=np.array((weights @ population_shift) ** 2),
        embedding_means=embedding_means,
        whitening=(axes / np.sqrt(variances.clip(1e-12)))[:, -min(TYPICALITY_AXES, len(sex) - 2) :],
    )


def _pipeline(c: float) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    regression = LogisticRegression(alpha=1 / c, class_weight="balanced", max_iter=1000)
    return Pipeline([("scaler", StandardScaler()), ("regression", regression)])


def _separation(classifier: Classifier) -> float:
    male, female = classifier.score_means
    return float((female - male) / np.sqrt(classifier.score_variance + classifier.population_variance))
