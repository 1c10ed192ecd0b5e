"""Whether two contours of one person are recognised by their shape alone."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist

from inference_core.study.duplicates import find_people, outline
from Testing.benchmarks.tables import table
from tools.estimator.reference_jaws import specimens


def report(map):
    jaws = [specimen for specimen in specimens("all-masks.csv") if specimen.is_whole]
    unnamed = [replace(jaw, entry=replace(jaw.entry, person=jaw.entry.name), digest=None) for jaw in jaws]
    first, second = np.triu_indices(len(jaws), 1)
    is_same, is_joined = (
        people[first] == people[second]
        for people in (np.array([jaw.entry.person for jaw in jaws]), find_people(unnamed)[0])
    )
    gaps = pdist([outline(jaw) for jaw in jaws])
    return table(
        ["Pairs of whole contours", "Count", "Taken as one person", "Gap, mm"],
        [
            (
                title,
                pairs.sum(),
                is_joined[pairs].sum(),
                f"{gaps[pairs].min():.2f} to {gaps[pairs].max():.2f}",
            )
            for title, pairs in (("Of one person", is_same), ("Of two people", ~is_same))
        ],
    )
