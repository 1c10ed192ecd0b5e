"""Splits of people, one specimen each, that keep the sexes and ages alike in every part."""

from collections.abc import Sequence

import numpy as np

from inference_core.arrays import Flags, Integers
from inference_core.study.specimens import Specimen


def sexes_of(people: Sequence[Specimen]) -> Flags:
    return np.array([person.entry.is_female for person in people], bool)


def deal_folds(people: Sequence[Specimen], count: int, seed: int) -> Integers:
    """Each person's fold. Whole, damaged and refused jaws are spread evenly too."""
    order = sorted(
        _by_age(people, seed),
        key=lambda index: (people[index].entry.is_female, people[index].is_whole, not people[index].refusal),
    )
    return np.argsort(order) % count


def interleaved(people: Sequence[Specimen], period: int, place: int, seed: int) -> Flags:
    """Within each sex, by age: the person at `place`, from 1, in each full run of `period`."""
    chosen, order = np.zeros(len(people), bool), np.array(_by_age(people, seed), int)
    for sex in (False, True):
        members = order[sexes_of(people)[order] == sex]
        chosen[members[place - 1 : len(members) // period * period : period]] = True
    return chosen


def _by_age(people: Sequence[Specimen], seed: int) -> list[int]:
    """The seed orders equal and unknown ages."""
    shuffled = np.random.default_rng(seed).permutation(len(people)).tolist()
    return sorted(shuffled, key=lambda index: people[index].entry.age or 0)
