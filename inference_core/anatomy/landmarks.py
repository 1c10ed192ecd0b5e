"""Landmarks of a jaw's intact parts, in the anatomical frame. Most are the extreme point of a region."""

from collections.abc import Collection

import numpy as np

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.sections import MENTAL_FORAMEN, SYMPHYSIS, narrowest_ramus, section
from inference_core.anatomy.surface import extreme
from inference_core.anatomy.template import ALONG_RAMUS, Region
from inference_core.arrays import Floats
from inference_core.osteometry import PARTS, SIDES

TOWARDS_GONION = np.array([0, 0.5, -0.866])  # the bisector of the mean angle
TOWARDS_GNATHION = np.array([0, -0.707, -0.707])
GONIAL_REACH_MM = 5.0


def find_landmarks(jaw: Jaw, intact: Collection[str] = PARTS) -> dict[str, Floats]:
    landmarks = {}
    if "chin" in intact:
        chin = section(jaw, SYMPHYSIS)
        landmarks["gnathion"] = extreme(chin.points, TOWARDS_GNATHION)
        landmarks["menton"], landmarks["infradentale"] = chin.ends
    finders = {"condyle": _condyle, "coronoid": _coronoid, "ramus": _ramus, "angle": _angle, "body": _body}
    for side, sign in SIDES.items():
        for part, find in finders.items():
            if f"{part}_{side}" in intact:
                landmarks |= {f"{name}_{side}": place for name, place in find(jaw, sign).items()}
    return landmarks


def _condyle(jaw: Jaw, side: float) -> dict[str, Floats]:
    head = jaw.points_of(Region.CONDYLE, side)
    return {"condylion": extreme(head, ALONG_RAMUS), "condyle_lateral": extreme(head, [side, 0, 0])}


def _coronoid(jaw: Jaw, side: float) -> dict[str, Floats]:
    return {"coronion": extreme(jaw.points_of(Region.CORONOID, side), [0, 0, 1])}


def _ramus(jaw: Jaw, side: float) -> dict[str, Floats]:
    return dict(zip(("ramus_front", "ramus_back"), narrowest_ramus(jaw, side), strict=True))


def _angle(jaw: Jaw, side: float) -> dict[str, Floats]:
    angle = jaw.points_of(Region.ANGLE, side)
    gonion = extreme(angle, TOWARDS_GONION)
    near_gonion = np.linalg.norm((angle - gonion)[:, 1:], axis=1) < GONIAL_REACH_MM
    return {"gonion": gonion, "gonion_lateral": extreme(angle[near_gonion], [side, 0, 0])}


def _body(jaw: Jaw, side: float) -> dict[str, Floats]:
    body = section(jaw, MENTAL_FORAMEN, side)
    return dict(
        zip(
            ("body_base", "body_crest", "body_outer", "body_inner"), (*body.ends, *body.thickest), strict=True
        )
    )
