"""Redraw `docs/measurements.png`: each measurement as the product takes it, on the mean mandible."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from inference_core.anatomy import mandibulometer
from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.landmarks import find_landmarks
from inference_core.anatomy.preparation import remains_from_mesh
from inference_core.anatomy.template import load_template
from inference_core.arrays import Floats
from inference_core.osteometry import DEFINITIONS, ENDS
from inference_core.report.drawing import VIEWS, Drawing
from inference_core.report.presentation import title

PICTURE = Path(__file__).parent.parent / "docs" / "measurements.png"
VIEW_OF = {"bicondylar_breadth": (0, 0), "bigonial_breadth": (180, 0), "body_thickness": VIEWS["From below"]}
RED = "#c01818"


def draw_mandibulometer(axes: Axes, jaw: Jaw, name: str) -> None:
    device, vertices = mandibulometer.set_up(jaw), np.asarray(jaw.aligned.vertices)
    table, board = device.along_table, device.along_board
    axes.plot(*(device.hinge + np.array([90 * table, [0, 0], 75 * board])).T, color="0.3")
    if name == "mandibular_angle":
        turns = np.linspace(np.arctan2(*board[::-1]), np.arctan2(*table[::-1]) % (2 * np.pi))
        axes.plot(*(device.hinge + 18 * np.column_stack([np.cos(turns), np.sin(turns)])).T, color=RED)
        return
    along, other = (table, board) if name == "mandibular_length" else (board, table)
    stop = device.hinge + device.reach(vertices, along) * along
    square = other - (other @ along) * along
    axes.plot(*np.array([stop, stop + 22 * square]).T, color="0.3")
    draw_distance(axes, np.array([device.hinge, stop]))


def draw_distance(axes: Axes, ends: Floats) -> None:
    axes.plot(*ends.T, "o-", color=RED, markersize=4)


def main() -> None:
    jaw = remains_from_mesh(load_template().mesh, "mm").pieces[0].jaw
    landmarks, figure = find_landmarks(jaw), Figure(figsize=(12, 7.6), layout="constrained")
    for axes, name in zip(figure.subplots(3, 4).flat, DEFINITIONS, strict=True):
        drawing = Drawing(jaw.aligned, VIEW_OF.get(name, VIEWS["Left"]))
        drawing.paint(axes, np.array([72.0, 58.0]))
        axes.set_title(title(name))
        if name in ENDS:
            draw_distance(
                axes, drawing.project(np.array([landmarks[end.format("left")] for end in ENDS[name]]))
            )
        else:
            draw_mandibulometer(axes, jaw, name)
    figure.savefig(PICTURE, dpi=90)


if __name__ == "__main__":
    main()
