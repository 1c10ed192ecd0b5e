import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from inference_core.formats.cohorts.entry import Entry
from inference_core.study.specimens import Specimen
from inference_core.study.splits import deal_folds, interleaved, sexes_of


def people_of(men, women):
    ages = np.random.default_rng(0).permutation(men + women) + 18
    sexes = ["male"] * men + ["female"] * women
    return [Specimen(Entry("", "", sex, age=age)) for sex, age in zip(sexes, ages, strict=True)]


def test_the_published_split_takes_the_fourth_and_fifth_of_each_five_by_age():
    people = people_of(127, 127)
    validation, test = (interleaved(people, 5, place, 0) for place in (4, 5))
    by_age = np.argsort([person.entry.age for person in people[:127]])
    assert (validation + 2 * test)[by_age].tolist() == [0, 0, 0, 1, 2] * 25 + [0, 0]
    assert (validation.sum(), test.sum()) == (50, 50)


@given(st.integers(5, 60), st.integers(5, 60), st.integers(2, 10))
@settings(max_examples=30)
def test_folds_share_each_sex_evenly(men, women, count):
    people = people_of(men, women)
    folds = deal_folds(people, count, 0)
    for members in (sexes_of(people), ~sexes_of(people), slice(None)):
        assert np.ptp(np.bincount(folds[members], minlength=count)) <= 1
