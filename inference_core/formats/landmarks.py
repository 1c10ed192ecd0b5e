"""Landmarks as Slicer markups."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.osteometry import LANDMARKS, standard_name

_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
_TO_LPS = {"LPS": (1, 1, 1), "RAS": (-1, -1, 1)}


def read_markups(path: Path) -> dict[str, Floats]:
    """The points that have been placed, in LPS."""
    try:
        points = [
            (
                point["label"],
                np.array(point["position"], float) * _TO_LPS[markup.get("coordinateSystem", "LPS")],
            )
            for markup in json.loads(path.read_bytes())["markups"]
            for point in markup["controlPoints"]
            if point.get("positionStatus") not in ("undefined", "preview", "missing")
        ]
    except (OSError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"Cannot read {path.name} as Slicer's .mrk.json markups ({error}).") from error
    return check_landmarks(points)


def check_landmarks(points: Iterable[tuple[str, ArrayLike]]) -> dict[str, Floats]:
    landmarks = {}
    for label, position in points:
        if (name := standard_name(str(label))) not in LANDMARKS:
            raise InputError(f"Unknown landmark {label!r}. The names are: {', '.join(LANDMARKS)}.")
        if name in landmarks:
            raise InputError(f"The landmark {name} is given twice.")
        landmarks[name] = np.asarray(position, float)
        if landmarks[name].shape != (3,) or not np.isfinite(landmarks[name]).all():
            raise InputError(f"The position of the landmark {name} is not three numbers.")
    return landmarks


def write_markups(landmarks: Mapping[str, Floats], path: Path, names: Iterable[str] | None = None) -> None:
    """SlicerMorph needs a description, and the same `names` in every file: those not found are undefined."""
    points = [
        {
            "label": name,
            "description": "",
            "position": landmarks.get(name, np.zeros(3)).round(2).tolist(),
            "positionStatus": "defined" if name in landmarks else "undefined",
        }
        for name in names or landmarks
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "coordinateUnits": "mm", "controlPoints": points}
    path.write_text(json.dumps({"@schema": _SCHEMA, "markups": [markup]}, indent=2), encoding="utf-8")
