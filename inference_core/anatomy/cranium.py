"""A cranium's measurements from its landmarks, without those that cannot be where they were put."""

from itertools import combinations
from math import dist

import numpy as np

from inference_core.anatomy.distances import all_distances, present
from inference_core.craniometry import LANDMARKS, MEASUREMENTS, MIDLINE, PAIRS
from inference_core.errors import InputError
from inference_core.formats.points import Points

OFF_MIDLINE_MM = 15.0
ASYMMETRY_MM, WIDEST_POINT_ASYMMETRY_MM = 22.0, 55.0  # euryon wanders over a flat wall
MAX_BREADTH_MM = MEASUREMENTS["XCB"].human_range[1]
MIN_FOR_A_PLANE = 4  # pairs
MAX_MISPLACED_SHARE = 0.3
# The first is nearer to the last than the second is. On both sides at once, a swap keeps the symmetry.
_ORDER = (
    *(("n", "g", "pr"), ("n", "g", "ns_{}"), ("g", "op", "n"), ("b", "l", "n"), ("b", "op", "n")),
    *(("l", "op", "b"), ("ba", "o", "n"), ("en_ba", "o", "n"), ("n", "pr", "b"), ("alv", "pr", "ba")),
    *(("ns_{}", "pr", "n"), ("zy_{}", "eu_{}", "ec_{}"), ("zy_{}", "ra_{}", "n"), ("ra_{}", "ast_{}", "n")),
    *(("eu_{}", "ra_{}", "b"), ("ft_{}", "ftm_{}", "b"), ("po_{}", "ms_{}", "b"), ("d_{}", "ec_{}", "n")),
    *(("orb_u_{}", "orb_d_{}", "b"), ("zo_{}", "zma_{}", "n")),
)


def measure_cranium(given: Points) -> tuple[dict[str, float], dict[str, float], list[str]]:
    """The standard measurements, all distances, and what the user should know."""
    points = present({name: given[name] for name in LANDMARKS if name in given})
    _check_scale(_lengths(points))
    suspects = _asymmetric(points)
    suspects |= _out_of_order({name: point for name, point in points.items() if name not in suspects})
    misplaced = ", ".join(name for name in points if name in suspects)
    if len(suspects) > MAX_MISPLACED_SHARE * len(points):
        raise InputError(
            f"These landmarks do not lie as on a cranium: {misplaced}. Check their names and their order."
        )
    points = {name: point for name, point in points.items() if name not in suspects}
    _check_ranges(values := _lengths(points))
    unknown = ", ".join(name for name in given if name not in LANDMARKS)
    notes = {
        f"Not used, as they seem swapped or misplaced: {misplaced}. Check them.": misplaced,
        f"Not used, as they are not among the cranium's landmarks: {unknown}.": unknown,
    }
    return values, all_distances(points), [note for note, applies in notes.items() if applies]


def _lengths(points: Points) -> dict[str, float]:
    return {
        code: dist(*(points[end] for end in length.ends))
        for code, length in MEASUREMENTS.items()
        if points.keys() >= set(length.ends)
    }


def _check_scale(values: dict[str, float]) -> None:
    ratios = [value / np.mean(MEASUREMENTS[code].human_range) for code, value in values.items()]
    if ratios and not 0.5 < (size := np.median(ratios)) < 2:
        unit = ", as if in centimetres" if 0.07 < size < 0.13 else ""
        raise InputError(
            f"The landmarks span {size:.2g} times an adult cranium{unit}. Check their order, and name their "
            "unit with --units."
        )


def _check_ranges(values: dict[str, float]) -> None:
    faults = [
        f"{code}, from {' to '.join(MEASUREMENTS[code].ends)}, is {value:.0f} mm, but in people it lies from "
        f"{low} to {high}"
        for code, value in values.items()
        for low, high in [MEASUREMENTS[code].human_range]
        if not low <= value <= high
    ]
    if faults:
        raise InputError(f"{'; '.join(faults)}. Check whether those landmarks are swapped or misplaced.")


def _asymmetric(points: Points) -> set[str]:
    """Of a pair that does not mirror, either may be at fault. Which side is left is not checked."""
    pairs = [pair for pair in PAIRS if points.keys() >= set(pair)]
    if len(pairs) < MIN_FOR_A_PLANE:
        return set()
    midline = [name for name in MIDLINE if name in points]
    left, right = np.array([[points[name] for name in pair] for pair in pairs]).swapaxes(0, 1)
    centres = np.array([*(left + right) / 2, *(points[name] for name in midline)])
    # Of the planes through three centres, the one that mirrors the pairs best: a stray point cannot tilt it.
    corners = centres[list(combinations(range(len(centres)), 3)), :].swapaxes(0, 1)
    normals = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    normals = np.vstack([normals, left - right])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-9)
    offsets = np.median(normals @ centres.T, 1, keepdims=True)
    heights = normals @ left.T - offsets
    gaps = np.linalg.norm(left - 2 * heights[..., None] * normals[:, None] - right, axis=2)
    best = np.minimum(gaps, ASYMMETRY_MM).sum(1).argmin()
    limits = [WIDEST_POINT_ASYMMETRY_MM if pair[0] == "eu_l" else ASYMMETRY_MM for pair in pairs]
    sides = (left - right) @ normals[best]
    is_odd = (gaps[best] > limits) | (sides * np.median(sides) < 0) | (np.abs(sides) > MAX_BREADTH_MM)
    return {name for pair, odd in zip(pairs, is_odd, strict=True) if odd for name in pair} | {
        name for name in midline if abs(points[name] @ normals[best] - offsets[best, 0]) > OFF_MIDLINE_MM
    }


def _out_of_order(points: Points) -> set[str]:
    triples = {tuple(name.format(side) for name in triple) for triple in _ORDER for side in "lr"}
    return {
        name
        for near, far, anchor in triples
        if points.keys() >= {near, far, anchor}
        and dist(points[near], points[anchor]) > dist(points[far], points[anchor]) + 2
        for name in (near, far)
    }
