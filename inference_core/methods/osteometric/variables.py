"""Many people's lengths as a matrix, and which of its columns are fit to use (Jerković et al. 2024)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, stats

from inference_core.arrays import Flags, Floats, Integers
from inference_core.craniometry import MEASUREMENTS
from inference_core.errors import InputError

MAX_MISSING = 0.1
SIGNIFICANCE = 0.05
MIN_IN_A_GROUP = 3
MIN_CORRELATION_WITH_SEX, MAX_MUTUAL_CORRELATION = 0.3, 0.8
MAX_FOR_A_DISCRIMINANT, PEOPLE_PER_VARIABLE = 40, 3


@dataclass(frozen=True)
class Sample:
    names: tuple[str, ...]
    lengths: Floats  # (people, variables); NaN where one is missing
    is_female: Flags
    groups: NDArray[np.str_]

    @classmethod
    def of(cls, people: Sequence[Mapping[str, float]], is_female: Flags, groups: Sequence[str]) -> "Sample":
        found = {name for person in people for name in person}
        names = (*filter(found.__contains__, MEASUREMENTS), *sorted(found - MEASUREMENTS.keys()))
        lengths = np.array([[person.get(name, np.nan) for name in names] for person in people])
        return cls(names, lengths, is_female, np.array(groups))

    @property
    def missing(self) -> Floats:
        return np.asarray(np.isnan(self.lengths).mean(0))

    def of_people(self, members: Flags | Integers) -> "Sample":
        return Sample(self.names, self.lengths[members], self.is_female[members], self.groups[members])

    def of_variables(self, names: Sequence[str]) -> "Sample":
        places = {name: place for place, name in enumerate(self.names)}
        return Sample(
            tuple(names), self.lengths[:, [places[name] for name in names]], self.is_female, self.groups
        )

    def usable(self) -> "Sample":
        """Without the variables that over a tenth of the people lack, or that do not vary."""
        kept = self.missing <= MAX_MISSING + 1e-9
        for sex in (False, True):
            kept &= np.isfinite(self.lengths[self.is_female == sex]).sum(0) >= 2
        kept[kept] = np.nanstd(self.lengths[:, kept], 0) > 1e-6 * np.nanmean(self.lengths[:, kept])
        if not kept.any():
            raise InputError(
                f"No measurement both varies and is known for {1 - MAX_MISSING:.0%} of the people. Leave out "
                "the least complete specimens."
            )
        return self.of_variables(list(compress(self.names, kept)))

    def scaling(self) -> tuple[Floats, Floats]:
        known = np.ma.masked_invalid(self.lengths)
        spreads = known.std(0).filled(0)
        return known.mean(0).filled(0), np.where(spreads > 1e-9, spreads, np.inf)

    def standardised(self, by: "Sample | None" = None) -> Floats:
        """A gap takes the mean of both sexes. The mean of its own would give the sex away."""
        means, spreads = (by or self).scaling()
        return np.asarray(np.nan_to_num((self.lengths - means) / spreads))


def group_differences(sample: Sample, is_female: bool) -> Floats | None:
    """P-values within one sex, by analysis of variance: for two groups, that is the t-test."""
    own = sample.of_people(sample.is_female == is_female)
    names, counts = np.unique(own.groups[own.groups != ""], return_counts=True)
    if len(names := names[counts >= MIN_IN_A_GROUP]) < 2:
        return None
    lengths = own.standardised()
    return np.asarray(stats.f_oneway(*(lengths[own.groups == name] for name in names)).pvalue)


def alike_in_groups(sample: Sample) -> Integers:
    """Empty without groups."""
    tests = [found for sex in (False, True) if (found := group_differences(sample, sex)) is not None]
    return np.flatnonzero(np.min(tests, 0) >= SIGNIFICANCE if tests else [])


def correlated_with_sex(sample: Sample) -> Integers:
    """The strongest first, each only if it does not repeat one before it."""
    columns = np.column_stack([sample.standardised(), sample.is_female - sample.is_female.mean()])
    columns /= np.linalg.norm(columns, axis=0).clip(1e-9)
    strength, kept = np.abs(columns[:, -1] @ columns[:, :-1]), list[int]()
    for column in np.argsort(-strength, kind="stable")[: (strength > MIN_CORRELATION_WITH_SEX).sum()]:
        if (np.abs(columns[:, column] @ columns[:, kept]) < MAX_MUTUAL_CORRELATION).all():
            kept.append(column)
    return np.array(sorted(kept), int)


def for_a_discriminant(sample: Sample) -> list[str]:
    """The standard measurements. Else a few distances that repeat each other least, chosen blind to sex."""
    if standard := [name for name in sample.names if name in MEASUREMENTS]:
        return standard
    # A long distance is the less spoilt by a misplaced end, and has a logarithm.
    weights = np.nanmin(sample.lengths, 0)
    order = linalg.qr(sample.standardised() * weights, mode="r", pivoting=True)[1]
    count = min(MAX_FOR_A_DISCRIMINANT, max(1, len(sample.lengths) // PEOPLE_PER_VARIABLE))
    return [sample.names[column] for column in order[:count] if weights[column] > 0]
