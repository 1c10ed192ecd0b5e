"""The charts of a study of lengths."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from inference_core.arrays import Flags, Floats
from inference_core.report.presentation import CLASSIFIERS, FILTERS, PEOPLE, SEX_COLOURS, Record

SHOWN_LOADINGS, SHOWN_SHAPLEY = 12, 20


def components(
    scores: Floats, is_female: Flags, explained: Sequence[float], rows: Sequence[Record]
) -> Figure:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    scatter, *bars = figure.subplots(1, 3, width_ratios=[2, 1, 1])
    for sex, people in PEOPLE.items():
        own = scores[is_female == (sex == "female")]
        scatter.plot(own[:, 0], own[:, -1], ".", color=SEX_COLOURS[sex], label=people, alpha=0.7)
    titles = [f"Component {number} ({share:.0%})" for number, share in enumerate(explained, 1)]
    scatter.set(xlabel=titles[0], ylabel=titles[-1])
    scatter.legend(frameon=False)
    for number, axes in enumerate(bars[: len(explained)], 1):
        loadings = {row["variable"]: row[f"loading_{number}"] for row in rows}
        largest = sorted(loadings.items(), key=lambda item: abs(item[1]))[-SHOWN_LOADINGS:]
        axes.barh(*zip(*largest, strict=True), color="#777777")
        axes.set_title(f"Loadings on {number}", size=10)
        axes.tick_params(labelsize=8)
    return figure


def elimination(paths: Sequence[Sequence[Record]], chosen: Record) -> Figure:
    filters = list(dict.fromkeys(path[0]["filter"] for path in paths))
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    panels = dict(zip(filters, figure.subplots(1, len(filters), sharey=True, squeeze=False)[0], strict=True))
    for path in paths:
        points = [(each["most"], each["balanced_accuracy"]) for each in path]
        panels[path[0]["filter"]].semilogx(
            *np.transpose(points), ".-", label=CLASSIFIERS[path[0]["classifier"]]
        )
    panels[chosen["filter"]].plot(
        chosen["most"], chosen["balanced_accuracy"], "ko", fillstyle="none", markersize=10
    )
    for name, axes in panels.items():
        axes.set_title(f"Filter: {FILTERS[name]}", size=10)
        axes.set_xlabel("Variables, at most")
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.minorticks_off()
    panels["none"].set_ylabel("Balanced accuracy")
    panels["none"].legend(frameon=False, fontsize=8)
    return figure


def shapley_values(values: Mapping[str, tuple[Floats, Floats]]) -> Figure:
    shown, rng = dict(islice(values.items(), SHOWN_SHAPLEY)), np.random.default_rng(0)
    figure = Figure(figsize=(9, 1.2 + 0.22 * len(shown)), layout="constrained")
    swarm, means = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    for place, (own, lengths) in enumerate(shown.values()):
        heights = place + rng.uniform(-0.3, 0.3, len(own))
        dots = swarm.scatter(own, heights, 6, lengths, cmap="viridis", vmin=-2, vmax=2, linewidths=0)
        means.barh(place, np.abs(own).mean(), color="#777777")
    swarm.axvline(0, color="#999999", linewidth=0.8)
    swarm.set_yticks(range(len(shown)), shown, size=8)
    swarm.set(xlabel="Log-odds: towards male (left) or female (right)", ylim=(len(shown) - 0.4, -0.6))
    means.set_xlabel("Mean size")
    figure.colorbar(dots, ax=swarm, label="The length, in SDs", pad=0.01)
    return figure
