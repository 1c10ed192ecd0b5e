"""One self-contained HTML page for a validation. It names the specimens as their cohort does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inference_core.arrays import Flags, Floats
from inference_core.report import study_plots, workflow_plots
from inference_core.report.jaw_views import saliency_projections
from inference_core.report.pages import render_page
from inference_core.report.presentation import Record
from inference_core.report.study_plots import Scores

SHOWN_VARIABLES = 32


@dataclass(frozen=True)
class Case:
    row: Record  # of predictions.csv
    thumbnail: bytes | None


def workflow_figures(
    record: Record,
    variables: Sequence[Record],
    components: Floats,
    is_female: Flags,
    shapley: Mapping[str, tuple[Floats, Floats]],
) -> Record:
    return {
        "variables": variables[:SHOWN_VARIABLES],
        "components": workflow_plots.components(
            components, is_female, record["explained_variance"], variables
        ),
        "elimination": workflow_plots.elimination(record["searched"], record["chosen"]),
        "shapley": workflow_plots.shapley_values(shapley),
    }


def render_study(
    record: Record,
    sample: Record | None,
    cases: Sequence[Case],
    scores: tuple[Scores, Scores],
    saliency: Mapping[str, Floats],
    caliper_pairs: Mapping[str, Floats],
    history: Sequence[tuple[float, float]],
    workflow: Record | None,
) -> bytes:
    """`scores` are the model's and those of size alone."""
    figures = record.get("cross_validation", record)
    return render_page(
        "study_report.html",
        record=record,
        figures=figures,
        sample=sample,
        cases=cases,
        workflow=workflow,
        confusion=study_plots.confusion_matrices(figures),
        curves=study_plots.curves(*scores, figures["by_threshold"]),
        saliency=saliency and saliency_projections(saliency),
        calipers=caliper_pairs and study_plots.bland_altman(caliper_pairs, figures["calipers"]),
        learning=history and study_plots.learning_curves(history, "Cross-entropy"),
    ).encode(errors="backslashreplace")
