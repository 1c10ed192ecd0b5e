"""The distances between landmarks, each named as `g-op` is."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist

from inference_core.craniometry import MEASUREMENTS
from inference_core.formats.points import Points

_STANDARD = {"-".join(length.ends) for length in MEASUREMENTS.values()}


def present(points: Points) -> Points:
    return {name: point for name, point in points.items() if np.isfinite(point).all()}


def in_order(points: Points) -> Points:
    """Whatever the file's order. Shorter names first puts p2 before p10."""
    return dict(sorted(points.items(), key=lambda item: (len(item[0]), item[0])))


def all_distances(points: Points) -> dict[str, float]:
    lengths = pdist(np.reshape(list(points.values()), (-1, 3))).tolist()
    return dict(zip(map("-".join, combinations(points, 2)), lengths, strict=True))


def variables(measurements: Mapping[str, float], distances: Mapping[str, float]) -> dict[str, float]:
    """Each length once: under its code if it has one."""
    others = {name: value for name, value in distances.items() if not (measurements and name in _STANDARD)}
    return {**measurements, **others}
