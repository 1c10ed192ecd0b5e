"""A shrinkage discriminant on log measurements. It keeps means and a covariance, so it takes any subset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from inference_core.arrays import Flags, Floats, Integers
from inference_core.bones import Bone
from inference_core.craniometry import other_side
from inference_core.errors import InputError
from inference_core.methods.calibration import Calibration, typicality
from inference_core.methods.osteometric.allowances import ALLOWANCES, Allowance
from inference_core.methods.verdict import Rules, Verdict
from inference_core.osteometry import DEFINITIONS, STABLE_MEASUREMENTS, sides_of

METHOD = "osteometric"
SHAPE_DIMORPHISM_SD = 0.5  # the prior on a sex difference in shape, in SDs within a sex


@dataclass(frozen=True)
class Reading:
    """One specimen's measurements, under the discriminant of just those."""

    names: tuple[str, ...]
    offsets: Floats  # (2, measurements): of its logs from the male and the female mean
    is_length: Flags
    weights: Floats
    whitening: Floats
    calibration: Calibration
    allowance: Allowance

    def judge(self, scale: float = 1.0) -> Verdict:
        return self.calibration.judge(float(self._scaled(scale)[0] @ self.weights), self.typicality(scale))

    def typicality(self, scale: float) -> dict[str, float]:
        return typicality(self._scaled(scale) @ self.whitening, self.calibration.counts)

    def contributions(self) -> Floats:
        """To the log-odds of female, from halfway between the sexes: a linear model's Shapley values."""
        return np.asarray(self.calibration.slope * self.weights * self.offsets.mean(0))

    def _scaled(self, scale: float) -> Floats:
        return np.asarray(self.offsets + np.log(scale) * self.is_length)


@dataclass(frozen=True)
class Discriminant:
    """Pairs are (male, female). A measurement with two sides is their mean."""

    names: Sequence[str]
    counts: Integers
    means: Floats
    covariance: Floats
    side_variances: Floats  # what one side alone adds
    bone: Bone = "mandible"

    def read(self, values: Mapping[str, float], rules: Rules) -> Reading | None:
        """None if no value is one that it uses."""
        given = {
            index: key for index, name in enumerate(self.names) if (key := self._key(name, values)) in values
        }
        if not given:
            return None
        used, names, allowance = list(given), tuple(given.values()), ALLOWANCES[self.bone]
        means, covariance = self.means[:, used], self.covariance[np.ix_(used, used)]
        is_length = _are_lengths(names)
        is_one_side = [len(sides_of(name, values)) < 2 for name in names]
        noise = np.square(allowance.observer_sd / np.exp(means.mean(0)))
        within = covariance + np.diag(noise + self.side_variances[used] * is_one_side)
        # Between populations, lengths differ together and an angle on its own.
        between = allowance.size_sd**2 * (np.outer(is_length, is_length) + np.diag(~is_length))
        between += allowance.shape_share * covariance
        difference = means[1] - means[0]
        weights = np.linalg.solve(within if rules.own_population else within + between, difference)
        freedom = self.counts.sum() - 2
        optimism = freedom / (freedom - len(used) + 1)  # of a variance along a direction fitted to it
        calibration = Calibration(
            self.counts,
            np.array([0, weights @ difference]),
            float(weights @ within @ weights * optimism),
            float(weights @ between @ weights),
            rules,
        )
        whitening = np.linalg.inv(np.linalg.cholesky(within + between)).T
        offsets = np.log([max(values[name], 1e-9) for name in names]) - means
        return Reading(names, offsets, is_length, weights, whitening, calibration, allowance)

    def _key(self, name: str, values: Mapping[str, float]) -> str:
        """The cranium's other side stands in for a missing one."""
        other = other_side(name)
        return name if name in values or other is None or other in self.names else other


def fit_discriminant(
    people: Sequence[Mapping[str, float]],
    is_female: Flags,
    offered: Sequence[str] = STABLE_MEASUREMENTS,
    bone: Bone = "mandible",
) -> Discriminant:
    """On those of the measurements `offered` that at least half of each sex have."""
    from sklearn.covariance import ledoit_wolf

    sex = is_female.astype(int)
    logs = np.log([[person.get(name, np.nan) for name in offered] for person in people])
    present = np.array([np.isfinite(logs[sex == group]).sum(0) for group in (0, 1)])
    used = np.asarray((present >= np.maximum(np.bincount(sex) / 2, 2)[:, None]).all(0))
    used[used] = np.nanstd(logs[:, used], 0) > 1e-9
    # A covariance needs more people than measurements.
    used &= used.cumsum() <= max(1, present[:, used].min(1, initial=len(sex)).sum() - 4)
    names, logs = tuple(compress(offered, used)), logs[:, used]
    if not _are_lengths(names).any():
        raise InputError(f"No length is known for half of each sex. These are used: {', '.join(offered)}.")
    counts = present[:, used].min(1)
    means = np.array([np.nanmean(logs[sex == group], 0) for group in (0, 1)])
    spreads = np.nanstd(logs - means[sex], 0, ddof=2).clip(1e-6)
    correlation = ledoit_wolf(_filled((logs - means[sex]) / spreads))[0] * len(sex) / (len(sex) - 2)
    covariance = correlation * np.outer(spreads, spreads)

    # Men are surely larger. What few people show beyond that is partly chance, and is shrunk.
    size, difference = _are_lengths(names).astype(float), means[1] - means[0]
    precision = np.linalg.solve(covariance, size)
    shape = difference - size * (precision @ difference) / (precision @ size)
    chance = (1 / counts).sum()
    shrunk = shape * chance / (chance + SHAPE_DIMORPHISM_SD**2)
    means += np.outer([counts[1], -counts[0]], shrunk) / counts.sum()

    side_variances = np.array([_side_variance(name, people) for name in names])
    return Discriminant(names, counts, means, covariance, side_variances, bone)


def _filled(residuals: Floats) -> Floats:
    """Gaps are drawn at random given the rest: filling in the likeliest value would shrink the variance."""
    from sklearn.impute import IterativeImputer

    imputer = IterativeImputer(sample_posterior=True, skip_complete=True, random_state=0)
    return np.asarray(imputer.fit_transform(residuals))


def _side_variance(name: str, people: Sequence[Mapping[str, float]]) -> float:
    pairs = [sides for person in people if len(sides := sides_of(name, person)) == 2]
    return float(np.log(pairs).var(1).mean()) if pairs else 0.0


def _are_lengths(names: Sequence[str]) -> Flags:
    return np.array([name not in DEFINITIONS or DEFINITIONS[name].unit == "mm" for name in names], bool)
