"""What a model file says about the people behind it. It holds no name and no one person's values."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from inference_core.craniometry import MEASUREMENTS
from inference_core.formats.fingerprints import fingerprint
from inference_core.methods.model import Model
from inference_core.osteometry import DEFINITIONS
from inference_core.study.collection import Collection
from inference_core.study.specimens import Specimen

MIN_PEOPLE_FOR_A_RANGE = 4
DIGEST_LENGTH = 12


def describe_sample(people: Sequence[Specimen], description: str, seen: Iterable[Specimen]) -> dict[str, Any]:
    """`seen` are all the specimens that no later evaluation may count as new."""
    ages = [person.entry.age for person in people if person.entry.age]
    groups = Counter(person.entry.group for person in people if person.entry.group)
    return {
        **{sex: sum(person.entry.sex == sex for person in people) for sex in ("female", "male")},
        "description": description,
        "inputs": dict(sorted(Counter(person.kind or "typed values" for person in people).items())),
        "age_quartiles": np.percentile(ages, [25, 50, 75]).round().tolist() if len(ages) >= 10 else None,
        "groups": {name: count for name, count in sorted(groups.items()) if count >= MIN_PEOPLE_FOR_A_RANGE},
        "measurements": {
            name: _ranges(name, people) for name in DEFINITIONS if people[0].entry.bone == "mandible"
        }
        | {code: found for code in MEASUREMENTS if (found := _ranges(code, people))},
        "digests": sorted(
            {_digest_of_all(people), *(one.digest[:DIGEST_LENGTH] for one in seen if one.digest)}
        ),
    }


def were_seen(model: Model, collection: Collection) -> set[str]:
    """The people of whom the model was fitted on some specimen."""
    digests = set(model.provenance.get("reference_sample", {}).get("digests", ()))
    if _digest_of_all(collection.people) in digests:
        return set(collection.copies)
    return {
        name
        for name, own in collection.copies.items()
        if any((one.digest or "")[:DIGEST_LENGTH] in digests for one in own)
    }


def _digest_of_all(people: Sequence[Specimen]) -> str:
    """For rows with too few values to be recognised one by one."""
    rows = sorted(one.digest or fingerprint(one.measurements).sha256 for one in people if not one.refusal)
    return hashlib.sha256("".join(rows).encode()).hexdigest()[:DIGEST_LENGTH]


def _ranges(name: str, people: Sequence[Specimen]) -> dict[str, Any]:
    ranges = {}
    for sex in ("female", "male"):
        values = [
            one.measurements[name] for one in people if one.entry.sex == sex and name in one.measurements
        ]
        if len(values) >= MIN_PEOPLE_FOR_A_RANGE:
            mean, sd = np.round([np.mean(values), np.std(values, ddof=1)], 1).tolist()
            if sd:
                ranges[sex] = {"count": len(values), "mean": mean, "sd": sd}
    return ranges
