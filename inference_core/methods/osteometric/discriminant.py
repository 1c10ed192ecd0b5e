"""A shrinkage discriminant on log measurements. It keeps means and a covariance, so it takes any subset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inference_core.arrays import Flags, Floats, Integers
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
    """Each person has all the stable measurements."""
    from sklearn.covariance import ledoit_wolf

    names, sex = STABLE_MEASUREMENTS, is_female.astype(int)
    logs, counts = np.log([[person[name] for name in names] for person in people]), np.bincount(sex)
    means = np.array([logs[sex == group].mean(0) for group in (0, 1)])
    spreads = (logs - means[sex]).std(0, ddof=2)
    correlation = ledoit_wolf((logs - means[sex]) / spreads)[0] * len(sex) / (len(sex) - 2)
    covariance = correlation * np.outer(spreads, spreads)

    # Men are surely larger. What few people show beyond that is partly chance, and is shrunk.
    size, difference = _are_lengths(names).astype(float), means[1] - means[0]
    precision = np.linalg.solve(covariance, size)
    shape = difference - size * (precision @ difference) / (precision @ size)
    chance = (1 / counts).sum()
    shrunk = shape * chance / (chance + SHAPE_DIMORPHISM_SD**2)
    means += np.outer([counts[1], -counts[0]], shrunk) / len(sex)

    side_variances = [
        np.mean([np.var(np.log(sides_of(name, person) or [1])) for person in people]) for name in names
    ]
    return Discriminant(names, counts, means, covariance, np.array(side_variances))


def _are_lengths(names: Sequence[str]) -> Flags:
    return np.array([DEFINITIONS[name].unit == "mm" for name in names])
