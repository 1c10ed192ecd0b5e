"""A shrinkage discriminant on log measurements. It keeps means and a covariance, so it takes any subset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import compress

import numpy as np

from inference_core.arrays import Flags, Floats, Integers
from inference_core.errors import InputError
from inference_core.methods.calibration import POPULATION_SIZE_SD, Calibration, typicality
from inference_core.methods.verdict import Rules, Verdict
from inference_core.osteometry import DEFINITIONS, STABLE_MEASUREMENTS, sides_of

METHOD = "osteometric"
OBSERVER_SD = 1.5  # mm or degrees: another tool, contour or pair of calipers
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

    def judge(self, scale: float = 1.0) -> Verdict:
        offsets = self.offsets + np.log(scale) * self.is_length
        typicalities = typicality(offsets @ self.whitening, self.calibration.counts)
        return self.calibration.judge(float(offsets[0] @ self.weights), typicalities)


@dataclass(frozen=True)
class Discriminant:
    """Pairs are (male, female). A measurement with two sides is their mean."""

    names: Sequence[str]
    counts: Integers
    means: Floats
    covariance: Floats
    side_variances: Floats  # what one side alone adds

    def read(self, values: Mapping[str, float], rules: Rules) -> Reading | None:
        """None if no value is one that it uses."""
        used = [index for index, name in enumerate(self.names) if name in values]
        if not used:
            return None
        names, means = tuple(self.names[index] for index in used), self.means[:, used]
        is_length = _are_lengths(names)
        is_one_side = [len(sides_of(name, values)) < 2 for name in names]
        noise = np.square(OBSERVER_SD / np.exp(means.mean(0))) + self.side_variances[used] * is_one_side
        within = self.covariance[np.ix_(used, used)] + np.diag(noise)
        # Between populations, lengths differ together and an angle on its own.
        between = POPULATION_SIZE_SD**2 * (np.outer(is_length, is_length) + np.diag(~is_length))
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
        offsets = np.log([values[name] for name in names]) - means
        return Reading(names, offsets, is_length, weights, whitening, calibration)


def fit_discriminant(people: Sequence[Mapping[str, float]], is_female: Flags) -> Discriminant:
    """On the stable measurements that at least half of each sex have."""
    from sklearn.covariance import ledoit_wolf

    sex = is_female.astype(int)
    logs = np.log([[person.get(name, np.nan) for name in STABLE_MEASUREMENTS] for person in people])
    present = np.array([np.isfinite(logs[sex == group]).sum(0) for group in (0, 1)])
    used = np.asarray((present >= np.maximum(np.bincount(sex) / 2, 2)[:, None]).all(0))
    used[used] = np.nanstd(logs[:, used], 0) > 1e-9
    # A covariance needs more people than measurements.
    used &= used.cumsum() <= max(1, present[:, used].min(1, initial=len(sex)).sum() - 4)
    names, logs = tuple(compress(STABLE_MEASUREMENTS, used)), logs[:, used]
    if not _are_lengths(names).any():
        raise InputError(
            f"No length is known for half of each sex. These are used: {', '.join(STABLE_MEASUREMENTS)}."
        )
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
    return Discriminant(names, counts, means, covariance, side_variances)


def _filled(residuals: Floats) -> Floats:
    """Gaps are drawn at random given the rest: filling in the likeliest value would shrink the variance."""
    import_module("sklearn.experimental.enable_iterative_imputer")
    from sklearn.impute import IterativeImputer

    imputer = IterativeImputer(sample_posterior=True, skip_complete=True, random_state=0)
    return np.asarray(imputer.fit_transform(residuals))


def _side_variance(name: str, people: Sequence[Mapping[str, float]]) -> float:
    pairs = [sides for person in people if len(sides := sides_of(name, person)) == 2]
    return float(np.log(pairs).var(1).mean()) if pairs else 0.0


def _are_lengths(names: Sequence[str]) -> Flags:
    return np.array([DEFINITIONS[name].unit == "mm" for name in names], bool)
