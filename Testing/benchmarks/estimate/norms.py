"""Other populations, simulated from published means and SDs; and what those say of size."""

from functools import partial

import numpy as np
import pandas as pd

import inference_core
from inference_core.osteometry import DEFINITIONS
from Testing.benchmarks.estimate.people import for_each_person, held_out, scaled
from Testing.benchmarks.tables import table
from tools.estimator.reference_jaws import cohort, prepared
from tools.reference_data import data_folder

CASES = 200
OURS = {
    "bicondylar breadth": "bicondylar_breadth",
    "bigonial breadth": "bigonial_breadth",
    "minimum ramus breadth": "min_ramus_breadth",
    "coronoid height": "coronoid_height",
    "body length (horizontal)": "mandibular_length",
    "condyle-to-chin length": "condyle_chin_length",
    "gonial angle": "mandibular_angle",
}
FILM_ENLARGEMENT = 1.08
CONDYLE_TO_MIDLINE = 0.44  # of the length that a cephalogram projects
SEXES = ("female", "male")


def read_norms():
    """The studies that give a length of ours, with each mean also as a share of our sample's."""
    norms = pd.read_csv(data_folder() / "mandibles" / "published-norms.csv")
    norms = norms[norms.measurement.isin(OURS)].assign(name=lambda rows: rows.measurement.map(OURS))
    statistics = [f"{statistic}_{sex}" for statistic in ("mean", "sd") for sex in SEXES]
    norms.loc[norms.name == "condyle_chin_length", statistics] *= (
        np.hypot(1, CONDYLE_TO_MIDLINE) / FILM_ENLARGEMENT
    )
    reference = inference_core.load_model().provenance["reference_sample"]["measurements"]
    for sex in SEXES:
        ours = norms.name.map(lambda name, sex=sex: reference[name][sex]["mean"])
        norms[f"size_{sex}"] = (norms[f"mean_{sex}"] / ours).where(norms.unit == "mm")
    norms["population"] = (
        norms.population.str.split(",")
        .str[0]
        .where(~norms.population.str.contains(r"\("), norms.population.str.extract(r"^(.*?\))")[0])
    )
    return norms[norms.groupby("population").size_male.transform("count") > 0]


def typed_calls(study, sex):
    """Normal draws with the study's means and SDs, and our sample's correlations."""
    model = inference_core.load_model()
    used = [model.discriminant.names.index(name) for name in study.name]
    covariance = model.discriminant.covariance[np.ix_(used, used)]
    stretch = study[f"sd_{sex}"].to_numpy() / np.sqrt(np.diag(covariance))
    draws = np.random.default_rng(0).multivariate_normal(
        study[f"mean_{sex}"], covariance * np.outer(stretch, stretch), CASES
    )
    calls = []
    for values in draws:
        try:
            calls.append(inference_core.estimate(dict(zip(study.name, values, strict=True)), model=model).sex)
        except inference_core.InputError:
            calls.append("refused")
    return calls


def resized_calls(sizes, person):
    """The person's jaw, scaled as its sex's mean is in each study."""
    factors = sizes.size_female if person.is_female else sizes.size_male
    surface = prepared(person.file).whole_jaw.surface
    results = (held_out(person, scaled(surface, factor)) for factor in factors)
    return [result.sex if result else "refused" for result in results]


def report(map):
    norms = read_norms()
    studies = dict(list(norms.groupby("population")))
    sizes = norms.groupby("population")[["size_female", "size_male"]].mean()
    typed = {sex: list(map(typed_calls, studies.values(), [sex] * len(studies))) for sex in SEXES}
    resized, is_female = np.array(for_each_person(map, partial(resized_calls, sizes))), cohort().is_female
    rows = [
        [
            population if sex == "female" else "",
            "Women" if sex == "female" else "Men",
            f"{sizes.loc[population, f'size_{sex}']:.2f}",
            _tally(np.array(typed[sex][index]), sex),
            _tally(resized[is_female == (sex == "female"), index], sex),
        ]
        for index, population in enumerate(studies)
        for sex in SEXES
    ]
    for sex, people in zip(SEXES, ("Women", "Men"), strict=True):
        everyone = np.ravel(typed[sex]), resized[is_female == (sex == "female")].ravel()
        rows.append(
            ["All", people, f"{sizes[f'size_{sex}'].mean():.2f}", *(_tally(calls, sex) for calls in everyone)]
        )
    spread = np.log([*sizes.mean(axis=1), 1]).std(ddof=1)
    lengths = norms[norms.unit == "mm"]
    women = (lengths.mean_female / [DEFINITIONS[name].typical for name in lengths.name]).mean()
    return (
        f"{table(['Study', 'Sex', 'Size, ours = 1', 'Typed values', 'Resized jaws'], rows)}\n\n"
        f"Over these studies and our sample, mean size has an SD of {spread:.1%}. "
        f"The published women average {women:.0%} of our sample's mean size."
    )


def _tally(calls, sex):
    other = "male" if sex == "female" else "female"
    return " / ".join(str((calls == call).sum()) for call in (sex, other, "indeterminate", "refused"))
