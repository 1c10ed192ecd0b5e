"""Landmarks and distances on a whole jaw. Each landmark is the extreme point of a region."""

import numpy as np
from numpy.typing import ArrayLike

from inference_core.anatomy.jaw import SIDES, Jaw
from inference_core.anatomy.template import Region
from inference_core.arrays import Floats

# The mean ramus leans 30 degrees back from upright; gonion lies on the bisector of the angle.
ALONG_RAMUS = np.array([0, 0.5, 0.866])
TOWARDS_GONION = np.array([0, 0.5, -0.866])
TOWARDS_GNATHION = np.array([0, -0.707, -0.707])
GONIAL_REACH_MM = 5.0
MIDLINE_HALF_WIDTH_MM = 1.5


def find_landmarks(jaw: Jaw) -> dict[str, Floats]:
    """Positions in the anatomical frame."""
    chin = np.concatenate([jaw.points_of(Region.CHIN, side) for side in SIDES.values()])
    landmarks = {"gnathion": _extreme(chin[np.abs(chin[:, 0]) < MIDLINE_HALF_WIDTH_MM], TOWARDS_GNATHION)}
    for name, side in SIDES.items():
        condyle, angle = jaw.points_of(Region.CONDYLE, side), jaw.points_of(Region.ANGLE, side)
        gonion = _extreme(angle, TOWARDS_GONION)
        near_gonion = np.linalg.norm((angle - gonion)[:, 1:], axis=1) < GONIAL_REACH_MM
        landmarks |= {
            f"condylion_{name}": _extreme(condyle, ALONG_RAMUS),
            f"condyle_lateral_{name}": _extreme(condyle, [side, 0, 0]),
            f"coronion_{name}": _extreme(jaw.points_of(Region.CORONOID, side), [0, 0, 1]),
            f"gonion_{name}": gonion,
            f"gonion_lateral_{name}": _extreme(angle[near_gonion], [side, 0, 0]),
        }
    return landmarks


def measure(landmarks: dict[str, Floats]) -> dict[str, float]:
    """Millimetres; a measurement with two sides is their mean."""

    def distance(start: str, end: str) -> float:
        return float(np.linalg.norm(landmarks[start] - landmarks[end]))

    def both_sides(start: str, end: str) -> float:
        return float(np.mean([distance(start.format(side), end.format(side)) for side in SIDES]))

    return {
        "bicondylar_breadth": distance("condyle_lateral_left", "condyle_lateral_right"),
        "bigonial_breadth": distance("gonion_lateral_left", "gonion_lateral_right"),
        "ramus_height": both_sides("gonion_{}", "condylion_{}"),
        "coronoid_height": both_sides("gonion_{}", "coronion_{}"),
        "condyle_chin_length": both_sides("condylion_{}", "gnathion"),
    }


def _extreme(points: Floats, direction: ArrayLike) -> Floats:
    """The farthest point along `direction`, centred on a flat summit so that it does not jump about."""
    unit = np.asarray(direction) / np.linalg.norm(direction)
    depth = (points @ unit).max() - points @ unit
    weights = np.exp(-depth / 0.25)
    return np.asarray(np.average(points, 0, weights) + np.average(depth, 0, weights) * unit)
