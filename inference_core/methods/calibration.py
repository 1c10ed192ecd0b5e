"""From any method's score to a verdict, with the doubt of a small sample and an unknown population."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from inference_core.arrays import Floats, Integers
from inference_core.methods.verdict import Rules, Verdict

POPULATION_SIZE_SD = 0.04  # of mean jaw size between populations: see docs/method.md
_QUANTILES = (np.arange(32) + 0.5) / 32

ErrorRates = dict[str, dict[str, float]]  # by sex: the shares that lean wrong, and get a wrong or right call


@dataclass(frozen=True)
class Calibration:
    """Pairs are (male, female). A higher score is more female."""

    counts: Integers
    means: Floats
    variance: float  # within each sex
    population_variance: float
    rules: Rules

    def judge(self, score: float, typicality: dict[str, float]) -> Verdict:
        plausible = self._probabilities(score)
        ratios = self._log_ratio(np.array([plausible.mean(), *np.percentile(plausible, [2.5, 97.5])]))
        p_female, low, high = special.expit(ratios + special.logit(self.rules.prior_female)).tolist()
        interval = min(low, p_female), max(high, p_female)
        return Verdict(p_female, interval, float(np.exp(ratios[0])), typicality, self.rules.threshold)

    @property
    def slope(self) -> float:
        """Log-odds per unit of score, before the small sample is allowed for."""
        return float(max(self.means[1] - self.means[0], 0) / (self.variance + self._allowance))

    def error_rates(self) -> ErrorRates:
        """What new cases would get if the model's assumptions held."""
        rest = self.variance, self.population_variance, self.rules
        return deepcopy(_remembered_rates(tuple(self.counts), tuple(self.means), *rest))

    def _error_rates(self) -> ErrorRates:
        spreads = np.sqrt(self.variance * (1 + 1 / self.counts) + self._allowance)
        scores = self.means.mean() + spreads.max() * np.linspace(-6, 6, 61)
        ratios = self._log_ratio(np.array([self._probabilities(score).mean() for score in scores]))
        needed, prior = special.logit([self.rules.threshold, self.rules.prior_female])
        limits = np.interp(
            [min(-needed - prior, 0), 0, max(needed - prior, 0)], ratios, scores, -np.inf, np.inf
        )
        men, women = special.stdtr(
            self.counts.sum() - 2, (limits - self.means[:, None]) / spreads[:, None]
        ).tolist()
        return {
            "female": {"leans_wrong": women[1], "wrong": women[0], "right": 1 - women[2]},
            "male": {"leans_wrong": 1 - men[1], "wrong": 1 - men[2], "right": men[0]},
        }

    @property
    def _allowance(self) -> float:
        return 0.0 if self.rules.own_population else self.population_variance

    def _log_ratio(self, probabilities: Floats) -> Floats:
        """A sample of n people cannot show odds beyond n to 1."""
        cap = np.log(self.counts.sum())
        return np.asarray(special.logit(probabilities).clip(-cap, cap))

    def _probabilities(self, score: float) -> Floats:
        """P(female) with equal priors, under each plausible truth."""
        slopes, midpoints = self._plausible_truths
        return np.asarray(special.expit(slopes * (score - midpoints)))

    @cached_property
    def _plausible_truths(self) -> tuple[Floats, Floats]:
        """Slopes and midpoints, for equally likely values of the two true means and their variance."""
        freedom = self.counts.sum() - 2
        male_error, female_error, chi_square = np.meshgrid(
            special.ndtri(_QUANTILES), special.ndtri(_QUANTILES), special.chdtri(freedom, _QUANTILES)
        )
        variance = self.variance * freedom / chi_square
        male = self.means[0] + male_error * np.sqrt(variance / self.counts[0])
        female = self.means[1] + female_error * np.sqrt(variance / self.counts[1])
        return (female - male).clip(0) / (variance + self._allowance), (male + female) / 2


@lru_cache(maxsize=512)
def _remembered_rates(
    counts: tuple[int, ...],
    means: tuple[float, ...],
    variance: float,
    population_variance: float,
    rules: Rules,
) -> ErrorRates:
    """Most rows of a table have the same measurements, and so the same rates."""
    return Calibration(np.array(counts), np.array(means), variance, population_variance, rules)._error_rates()


def typicality(whitened: Floats, counts: Integers) -> dict[str, float]:
    """Hotelling's test of one new case, from its (2, axes) whitened offsets from the two sexes' means."""
    axes, freedom = whitened.shape[1], counts.sum() - 2
    ratio = np.square(whitened).sum(1) * counts / (counts + 1) * (freedom - axes + 1) / (freedom * axes)
    male, female = special.fdtrc(axes, freedom - axes + 1, ratio).tolist()
    return {"female": female, "male": male}
