"""Landmarks under their standard names. A missing one is NaN, and never a place."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import ArrayLike

from inference_core.arrays import Floats
from inference_core.craniometry import LANDMARKS, cranial_landmark
from inference_core.errors import InputError

MAX_LANDMARKS = 64  # their distances grow with the square
MISSING = np.full(3, np.nan)
NOT_CRANIAL = (
    f"The landmarks are not the cranium's. Name them ({', '.join(LANDMARKS[:6])} and so on), or give all "
    f"{len(LANDMARKS)} in their order. Other landmarks need a model of your own, from train."
)
_NO_NUMBER = ("", "na", "nan", "n/a", "#n/a", "none", "null", "?", "-", ".")
_MISSING_CODES = (0, -1, 99, -99, 999, -999, 99999, -99999)  # if all three coordinates have it
_MISSING_COORDINATE = 9999

Points = dict[str, Floats]


def position(cells: Sequence[object] | ArrayLike, label: str) -> Floats:
    texts = [str(cell).strip().lower().replace(",", ".") for cell in np.ravel(np.array(cells, object))]
    if any(text in _NO_NUMBER for text in texts):
        return MISSING
    try:
        point = np.array(texts, float).reshape(3)
    except ValueError as error:
        raise InputError(f"The position of the landmark {label} is not three numbers.") from error
    is_code = (np.ptp(point) == 0 and point[0] in _MISSING_CODES) or _MISSING_COORDINATE in np.abs(point)
    return MISSING if is_code or not np.isfinite(point).all() else point


def standard_names(labels: Sequence[str]) -> list[str]:
    """Labels that only count, such as F-1 or S000, become p1, p2 and so on."""
    if len(labels) > MAX_LANDMARKS:
        raise InputError(f"There are {len(labels):,} landmarks; the limit is {MAX_LANDMARKS}.")
    counted = [match for label in labels if (match := re.fullmatch(r"(.*?)(\d{1,6})(?:\.0)?", label.strip()))]
    if not any(labels):
        return numbered(len(labels))
    if len(counted) == len(labels) and len({match[1] for match in counted}) == 1:
        numbers = [int(match[2]) for match in counted]
        names = [f"p{number + (0 in numbers)}" for number in numbers]
    else:
        names = [cranial_landmark(label) or re.sub(r"\W+", "_", label.lower()).strip("_") for label in labels]
    if "" in names:
        raise InputError(f"Landmark {names.index('') + 1} has no name, while others have one.")
    if repeated := next(
        (label for label, name in zip(labels, names, strict=True) if names.count(name) > 1), ""
    ):
        raise InputError(f"The landmark {repeated} is given twice.")
    return names


def named(labels: Sequence[str], positions: Sequence[Sequence[object] | ArrayLike]) -> Points:
    names = standard_names(labels)
    return {name: position(cells, name) for name, cells in zip(names, positions, strict=True)}


def numbered(count: int) -> list[str]:
    return [f"p{number}" for number in range(1, count + 1)]


def as_cranial(points: Points) -> Points | None:
    """None unless most have the cranium's names, or all 47 stand in its order."""
    if points.keys() == set(in_order := numbered(len(LANDMARKS))):
        return {name: points[place] for name, place in zip(LANDMARKS, in_order, strict=True)}
    return points if 2 * len(points.keys() & LANDMARKS) > len(points) else None


def check_same_set(names: Collection[str], expected: Collection[str]) -> None:
    """Among unnamed landmarks, one that is left out would shift all after it."""
    if set(expected) == set(numbered(len(expected))) and len(names) != len(expected):
        raise InputError(
            f"There are {len(names)} landmarks, where the model has {len(expected)}. Keep a missing one "
            "in its place, as undefined or 9999."
        )
    if unknown := [name for name in names if name not in expected]:
        raise InputError(f"These landmarks are not among those of the model: {', '.join(unknown)}.")
