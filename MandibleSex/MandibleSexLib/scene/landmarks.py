"""Landmarks as control points and as the command's file. Positions are RAS, in world coordinates."""

import json
from collections.abc import Iterable
from math import dist
from pathlib import Path

import slicer

from inference_core.formats.landmarks import read_markups
from MandibleSexLib.scene.geometry import FLIP_LPS_RAS
from MandibleSexLib.scene.point_lists import Point, points_of

Positions = dict[str, list[float]]
MOVED_MM = 0.05


def read_positions(path: Path) -> Positions:
    return {name: (position * FLIP_LPS_RAS).tolist() for name, position in read_markups(path).items()}


def write_positions(positions: Iterable[Point], path: Path) -> None:
    """Unlike `write_markups`, it does not round them."""
    points = [
        {"label": name, "position": position, "positionStatus": "defined" if position else "missing"}
        for name, position in positions
    ]
    path.write_text(json.dumps({"markups": [{"coordinateSystem": "RAS", "controlPoints": points}]}))


def positions_in(node: slicer.vtkMRMLMarkupsNode, names: Iterable[str]) -> Positions:
    """By their order, as the user may rename them."""
    return {name: place for (_, place), name in zip(points_of(node), names, strict=False) if place}


def moved_from(positions: Positions, others: Positions) -> Positions:
    return {name: position for name, position in positions.items() if dist(position, others[name]) > MOVED_MM}


def place(node: slicer.vtkMRMLMarkupsNode, positions: Positions) -> None:
    with slicer.util.NodeModify(node):
        node.SetFixedNumberOfControlPoints(False)
        node.RemoveAllControlPoints()
        for name, position in positions.items():
            node.AddControlPointWorld(position, name)
        node.SetFixedNumberOfControlPoints(True)
