"""Landmarks as Slicer markups."""

import json
from collections.abc import Mapping
from pathlib import Path

from inference_core.arrays import Floats

_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)


def write_markups(landmarks: Mapping[str, Floats], path: Path) -> None:
    points = [
        {"label": name, "position": position.round(2).tolist(), "positionStatus": "defined"}
        for name, position in landmarks.items()
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "coordinateUnits": "mm", "controlPoints": points}
    path.write_text(json.dumps({"@schema": _SCHEMA, "markups": [markup]}, indent=2), encoding="utf-8")
