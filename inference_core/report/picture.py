"""The saliency from four sides, drawn without a graphics card."""

from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation
from trimesh import transform_points

from inference_core.report.presentation import SALIENCY_COLOURS, describe
from inference_core.results import Estimate

VIEWS = {"Right": (90, 0), "Front": (0, 12), "Left": (-90, 0), "From below": (0, -90)}  # turn, tilt
HALF_WIDTH_MM = 80
_COLOUR_MAP = LinearSegmentedColormap.from_list("saliency", list(SALIENCY_COLOURS))


def save_saliency_picture(estimate: Estimate, path: Path) -> None:
    figure = Figure(figsize=(14, 4.6), layout="constrained")
    panels = figure.subplots(1, len(VIEWS))
    for axes, (title, angles) in zip(panels, VIEWS.items(), strict=True):
        _draw_view(axes, estimate, Rotation.from_euler("zx", angles, degrees=True))
        axes.set_title(title)
    legend = ScalarMappable(Normalize(0, 1), _COLOUR_MAP)
    figure.colorbar(legend, ax=panels, label="Saliency", shrink=0.7, pad=0.01)
    rows = dict(describe(estimate.record("")))
    figure.suptitle(f"{rows['Estimate']}: P(female) {rows['P(female)']}", fontsize=14)
    figure.supxlabel(fill(" ".join(estimate.warnings), 170), fontsize=10, parse_math=False)
    figure.savefig(path, dpi=110)


def _draw_view(axes: Axes, estimate: Estimate, rotation: Rotation) -> None:
    """Paint the faces that look at the viewer, who stands at -y, from back to front."""
    matrix = np.eye(4)
    matrix[:3, :3] = rotation.as_matrix()
    matrix = matrix @ estimate.to_anatomical_frame
    surface = estimate.surface
    vertices = transform_points(surface.vertices, matrix)
    triangles = (vertices - (vertices.min(0) + vertices.max(0)) / 2)[surface.faces]
    facing = -surface.face_normals @ matrix[1, :3]
    order = np.argsort(-triangles[:, :, 1].mean(1))
    order = order[facing[order] > 0]
    colours = _COLOUR_MAP(estimate.saliency[surface.faces[order]].mean(1))[:, :3]
    shaded = (colours * (0.35 + 0.65 * facing[order, None])).clip(0, 1)
    faces = PolyCollection(triangles[order][:, :, ::2], facecolors=shaded, linewidths=0, antialiased=False)
    axes.add_collection(faces, autolim=False)
    axes.set(xlim=(-HALF_WIDTH_MM, HALF_WIDTH_MM), ylim=(-HALF_WIDTH_MM, HALF_WIDTH_MM), aspect="equal")
    axes.set_axis_off()
