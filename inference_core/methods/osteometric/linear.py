"""A chosen logistic, LDA or SVM model: a weight for each length, and its scores on people held out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inference_core.arrays import Floats, Integers
from inference_core.methods.calibration import Calibration
from inference_core.methods.osteometric import discriminant
from inference_core.methods.osteometric.allowances import Allowance
from inference_core.methods.verdict import Rules, Verdict


@dataclass(frozen=True)
class LinearModel:
    """Pairs are (male, female)."""

    names: Sequence[str]
    classifier: str
    weights: Floats  # per millimetre
    centres: Floats  # halfway between the sexes
    counts: Integers
    means: Floats  # of the held-out scores, as is the variance
    variance: float

    def calibration(self, allowance: Allowance, rules: Rules) -> Calibration:
        within = self.variance + np.square(allowance.observer_sd * self.weights).sum()
        between = (
            allowance.size_sd * self.weights @ self.centres
        ) ** 2 + allowance.shape_share * self.variance
        return Calibration(self.counts, self.means, float(within), float(between), rules)

    def read(self, values: Mapping[str, float], measured: discriminant.Reading) -> "Reading | None":
        """None unless all its lengths are there."""
        if not values.keys() >= set(self.names):
            return None
        calibration = self.calibration(measured.allowance, measured.calibration.rules)
        return Reading(self, np.array([values[name] for name in self.names]), calibration, measured)


@dataclass(frozen=True)
class Reading:
    model: LinearModel
    lengths: Floats
    calibration: Calibration
    measured: discriminant.Reading  # for the typicality

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.model.names)

    def judge(self, scale: float = 1.0) -> Verdict:
        score = self.model.weights @ (scale * self.lengths - self.model.centres)
        return self.calibration.judge(float(score), self.measured.typicality(scale))

    def contributions(self) -> Floats:
        return self.calibration.slope * self.model.weights * (self.lengths - self.model.centres)
