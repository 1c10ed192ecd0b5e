"""One self-contained HTML page on how a collection's jaws vary."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from trimesh import Trimesh

from inference_core.arrays import Floats
from inference_core.report.jaw_views import Row, projections
from inference_core.report.pages import render_page
from inference_core.report.pictures import MALE_TO_FEMALE
from inference_core.report.presentation import PEOPLE, SEX_COLOURS, Record
from inference_core.report.study_plots import BASELINE, learning_curves

DIFFERENCES = {"Difference": "Women less men", "ShapeDifference": "The same, at one size"}


def render_exploration(
    record: Record,
    rows: Sequence[Record],
    shown: Mapping[str, Trimesh],
    means: Mapping[str, Trimesh],
    differences: Mapping[str, Floats],
) -> bytes:
    """`rows` are those of the map's table. `shown` are the jaws of the record's `specimens`, by place."""
    jaws = [Row(place.capitalize(), mesh) for place, mesh in shown.items()]
    return render_page(
        "exploration_report.html",
        record=record,
        map=_map(rows, record["specimens"]),
        specimens=projections(jaws),
        means=means and _means(means, differences),
        learning=learning_curves(record["chamfer_by_epoch"], "Chamfer loss, mm²"),
    ).encode(errors="backslashreplace")


def _map(rows: Sequence[Record], marked: Mapping[str, str]) -> Figure:
    figure = Figure(figsize=(9, 4), layout="constrained")
    by_sex, by_size = figure.subplots(1, 2, sharex=True, sharey=True)
    places = {row["input"]: (row["tsne_x"], row["tsne_y"]) for row in rows}
    for sex, marker in (("male", "s"), ("female", "o"), ("", "x")):
        if own := [places[row["input"]] for row in rows if row["recorded_sex"] == sex]:
            colour, label = SEX_COLOURS.get(sex, BASELINE), PEOPLE.get(sex, "Not recorded")
            by_sex.scatter(*np.transpose(own), s=16, marker=marker, color=colour, label=label)
    for place, name in marked.items():
        by_sex.scatter(*places[name], s=90, facecolors="none", edgecolors="black")
        by_sex.annotate(place, places[name], (0, 7), textcoords="offset points", ha="center", size=8)
    figure.legend(loc="outside lower left", ncols=3, frameon=False)
    dots = by_size.scatter(*np.transpose(list(places.values())), s=16, c=[row["size"] for row in rows])
    figure.colorbar(dots, label="RMS distance from the centroid, mm")
    for axes, heading in ((by_sex, "By recorded sex"), (by_size, "By size")):
        axes.set(title=heading, xticks=[], yticks=[])
        axes.margins(0.1)
    return figure


def _means(means: Mapping[str, Trimesh], differences: Mapping[str, Floats]) -> Figure:
    reach = max(np.percentile(np.abs(list(differences.values())), 99), 0.1)
    rows = [
        *(Row(f"Mean {sex} jaw", mesh) for sex, mesh in means.items()),
        *(Row(title, means["male"], differences[name]) for name, title in DIFFERENCES.items()),
    ]
    scale = ScalarMappable(Normalize(-reach, reach), MALE_TO_FEMALE)
    return projections(rows, scale, "mm by which women's surface lies outside men's")
