"""The charts of a study."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from inference_core.arrays import Flags, Floats
from inference_core.osteometry import DEFINITIONS
from inference_core.report.presentation import PEOPLE, SEX_COLOURS, Record, title

MODEL, BASELINE = "#1b1b1b", "#999999"
PEOPLE_IN_A_BIN, MAX_BINS = 10, 8

Scores = tuple[Floats, Flags]  # `p_female` and the truth, of those with a lean


def confusion_matrices(figures: Record) -> Figure:
    def leans(sex: str) -> list[int]:
        right, wrong = (figures[sex][name]["count"] for name in ("leans_right", "leans_wrong"))
        return [right, wrong] if sex == "female" else [wrong, right]

    def calls(summary: Record, sex: str) -> list[int]:
        female, male = ("right", "wrong") if sex == "female" else ("wrong", "right")
        return [summary[sex][name]["count"] for name in (female, male, "indeterminate", "refused")]

    tables = {
        "Leans": [leans(sex) for sex in PEOPLE],
        "Calls": [calls(figures, sex) for sex in PEOPLE],
        "Calls, own population": [calls(figures["own_population"], sex) for sex in PEOPLE],
    }
    figure = Figure(figsize=(9, 2), layout="constrained")
    panels = figure.subplots(1, 3, width_ratios=[2, 4, 4], sharey=True)
    for axes, (heading, counts) in zip(panels, tables.items(), strict=True):
        shares = counts / np.sum(counts, 1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Greys", vmin=0, vmax=1.3, aspect="auto")
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.7 else "black"
            axes.text(column, row, count, ha="center", va="center", color=colour, size=12)
        axes.set_xticks(range(shares.shape[1]), ["female", "male", "indeterm.", "refused"][: shares.shape[1]])
        axes.set_yticks([0, 1], PEOPLE.values())
        axes.set_title(heading)
    return figure


def curves(scores: Scores, size_alone: Scores, by_threshold: Sequence[Record]) -> Figure:
    figure = Figure(figsize=(9, 3.1), layout="constrained")
    roc, calibration, coverage = figure.subplots(1, 3)
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], ":", color=BASELINE, linewidth=0.8)
    for own, colour, label in ((size_alone, BASELINE, "Size alone"), (scores, MODEL, "Model")):
        if len(set(own[1])) == 2:
            _roc(roc, *own, colour, label)
            _calibration(calibration, *own, colour)
    roc.set(title="ROC", xlabel="Men leaning female", ylabel="Women leaning female")
    calibration.set(title="Calibration", xlabel="P(female)", ylabel="Share female (weighted)")
    _coverage(coverage, [row for row in by_threshold if row["right"]["of"]])
    return figure


def _roc(axes: Axes, p_female: Floats, is_female: Flags, colour: str, label: str) -> None:
    from sklearn.metrics import roc_curve

    axes.plot(*roc_curve(is_female, p_female)[:2], color=colour, label=label)
    axes.legend(loc="lower right", frameon=False)


def _calibration(axes: Axes, p_female: Floats, is_female: Flags, colour: str) -> None:
    weights = 1 / np.bincount(is_female)[is_female.astype(int)]
    count = int(np.clip(len(p_female) // PEOPLE_IN_A_BIN, 2, MAX_BINS))
    bins = np.searchsorted(np.quantile(p_female, np.arange(1, count) / count), p_female)
    means = [
        np.average(np.array([p_female, is_female])[:, bins == b], 1, weights[bins == b])
        for b in np.unique(bins)
    ]
    axes.plot(*np.transpose(means), "o-", color=colour, markersize=4)


def _coverage(axes: Axes, rows: Sequence[Record]) -> None:
    axes.set(title="By threshold", xlabel="Share called", ylabel="Right among those called", xlim=(0, 1.08))
    points, last_labelled = [], np.inf
    for row in rows:
        called, right = (row[name]["count"] / row[name]["of"] for name in ("called", "right"))
        axes.vlines(called, *row["right"]["interval"], color=BASELINE, linewidth=0.8)
        if called < last_labelled - 0.12:
            last_labelled = called
            axes.annotate(
                f"{row['threshold']:g}", (called, right), (3, -11), textcoords="offset points", size=8
            )
        points.append((called, right))
    axes.plot(*np.reshape(points, (-1, 2)).T, "o-", color=MODEL, markersize=4)


def bland_altman(pairs: Mapping[str, Floats], agreements: Mapping[str, Record]) -> Figure:
    rows = -(-len(pairs) // 3)
    figure = Figure(figsize=(9, 2.4 * rows), layout="constrained")
    for place, (name, values) in enumerate(pairs.items(), 1):
        axes, unit = figure.add_subplot(rows, 3, place), DEFINITIONS[name].unit
        axes.plot(values.mean(1), values[:, 0] - values[:, 1], ".", color=MODEL, markersize=4)
        axes.axhline(agreements[name]["bias"], color=SEX_COLOURS["male"])
        for limit in agreements[name]["limits"]:
            axes.axhline(limit, color=SEX_COLOURS["male"], linestyle="--", linewidth=0.8)
        axes.set(xlabel=f"Mean, {unit}", ylabel=f"Ours less the table's, {unit}")
        axes.set_title(title(name), size=10)
    return figure


def learning_curves(history: Sequence[tuple[float, float]], loss: str) -> Figure:
    figure = Figure(figsize=(9, 2.3), layout="constrained")
    axes, (training, validation) = figure.subplots(), np.transpose(history)
    axes.plot(training, color=BASELINE, label="Training")
    axes.plot(validation, color=MODEL, label="Validation")
    axes.plot(validation.argmin(), validation.min(), "o", color=MODEL, label="Kept")
    axes.set(xlabel="Epoch", ylabel=loss)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return figure
