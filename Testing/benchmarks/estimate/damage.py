"""The cohort's jaws, cut: whether the damage is noticed, and what is then measured and called."""

import numpy as np

from inference_core.anatomy.measurements import measure_pieces
from inference_core.osteometry import KEYS, STABLE_MEASUREMENTS
from Testing.benchmarks.estimate.people import for_each_person, held_out
from Testing.benchmarks.tables import table
from Testing.standins.altered_jaws import moved
from Testing.standins.damaged_jaws import DAMAGES, carve
from tools.estimator.reference_jaws import cohort, prepared

MISMEASURED_MM = 3.0


def judge_person(person):
    remains, rng = prepared(person.file), np.random.default_rng(person.name)
    whole, outcomes = measure_pieces(remains.pieces).values, {}
    for title, damage in DAMAGES.items():
        result = held_out(person, moved(carve(remains.whole_jaw, damage), rng))
        values = result.measurements if result else {}
        errors = [
            abs(values[key] - whole[key])
            for key in KEYS.keys() & values
            if KEYS[key][0] in STABLE_MEASUREMENTS
        ]
        outcomes[title] = (result.method, result.sex, errors) if result else ("refused", "refused", [])
    return outcomes


def report(map):
    people, is_female, rows = for_each_person(map, judge_person), cohort().is_female.to_numpy(), []
    for title in DAMAGES:
        methods, calls, errors = zip(*(person[title] for person in people), strict=True)
        women, men = np.array(calls)[is_female], np.array(calls)[~is_female]
        rows.append(
            [
                title,
                *(methods.count(method) for method in ("pointnet", "osteometric", "refused")),
                sum(max(own, default=0) > MISMEASURED_MM for own in errors),
                f"{(women == 'female').sum()} / {(women == 'male').sum()}",
                f"{(men == 'male').sum()} / {(men == 'female').sum()}",
            ]
        )
    header = [
        "Damage",
        "Taken as whole",
        "Discriminant",
        "Refused",
        "Mismeasured",
        "Women right / wrong",
        "Men right / wrong",
    ]
    return table(header, rows)
