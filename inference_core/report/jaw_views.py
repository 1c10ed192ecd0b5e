"""Several jaws, one to a row, in three projections at one scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from trimesh import Trimesh

from inference_core.anatomy.template import Region, load_template
from inference_core.arrays import Floats
from inference_core.report.drawing import Drawing

PROJECTIONS = {"From below (XY)": (0, -90), "Front (XZ)": (0, 0), "Left (YZ)": (-90, 0)}
PIXEL_MM = 0.4
SALIENCY_PERCENTILES = (5, 99)


@dataclass(frozen=True)
class Row:
    title: str
    mesh: Trimesh  # in the anatomical frame
    values: Floats | None = None  # at its vertices


def projections(rows: Sequence[Row], scale: ScalarMappable | None = None, label: str = "") -> Figure:
    figure = Figure(figsize=(9, 0.3 + 2 * len(rows)), layout="constrained")
    panels = figure.subplots(len(rows), len(PROJECTIONS), squeeze=False)
    meshes = {id(row.mesh): row.mesh for row in rows}
    views = {
        key: [Drawing(mesh, angles, PIXEL_MM) for angles in PROJECTIONS.values()]
        for key, mesh in meshes.items()
    }
    half_size = np.max([view.size_mm for own in views.values() for view in own], 0) / 2
    for line, row in zip(panels, rows, strict=True):
        colours = scale.to_rgba(row.values)[:, :3] if scale and row.values is not None else None
        for axes, view in zip(line, views[id(row.mesh)], strict=True):
            view.paint(axes, half_size, colours)
        place = {"transform": line[0].transAxes, "ha": "right", "va": "center", "rotation": 90}
        line[0].text(-0.03, 0.5, row.title, size=9, parse_math=False, multialignment="center", **place)
    for axes, heading in zip(panels[0], PROJECTIONS, strict=True):
        axes.set_title(heading, size=10)
    if scale:
        figure.colorbar(scale, ax=panels, shrink=min(1, 1.5 / len(rows)), pad=0.02, label=label)
    return figure


def saliency_projections(maps: Mapping[str, Floats]) -> Figure:
    """Each title's (cases, template vertices), averaged on the mean jaw."""
    template = load_template()
    rows = [Row(f"{title}\n(mean of {len(own)})", template.mesh, own.mean(0)) for title, own in maps.items()]
    shown = np.array([row.values for row in rows])[:, template.regions != Region.RIDGE]
    scale = ScalarMappable(Normalize(*np.percentile(shown, SALIENCY_PERCENTILES)), "viridis")
    return projections(rows, scale, "Saliency")
