"""Whether training recovers a known difference, and the saliency finds it. Synthetic: it tests the code."""

import tempfile
from pathlib import Path

import numpy as np

import inference_core
from inference_core.anatomy.template import Region, load_template
from inference_core.methods.pointnet.learning import best_epoch
from inference_core.progress import silent
from inference_core.report.presentation import metric
from inference_core.study.study_folder import saliency_of_cases
from Testing.benchmarks.tables import table
from Testing.standins.cohorts import distances_to, planted_places, write_cohort
from tools.reference_data import CHECKPOINTS

EACH_SEX = 127
REACH_MM = 10.0


def recover(place):
    template = load_template()
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(Path(folder), EACH_SEX, swollen_in_men=place)
        study = inference_core.train(
            inference_core.Cohort(folder, cache=CHECKPOINTS / "jaws"), recipe="paper"
        )
    saliency = np.concatenate(list(saliency_of_cases(study.predictions, silent).values())).mean(0)
    used = template.regions != Region.RIDGE
    nearby = [distances_to(other, template.mesh.vertices) < REACH_MM for other in planted_places()]
    return [
        place.capitalize(),
        *(metric(study.figures, name) for name in ("auc", "balanced_accuracy")),
        metric(study.figures["size_alone"], "auc"),
        f"{best_epoch(study.history)} of {len(study.history) - 1}",
        *(f"{saliency[used & near].mean() / saliency[used].mean():.1f}" for near in nearby),
        f"{distances_to(place, template.mesh.vertices)[saliency.argmax()]:.0f}",
    ]


def report(map):
    header = ["Planted at", "AUC", "Balanced accuracy", "Size alone, AUC", "Epoch kept"]
    header += [*(f"Saliency at {place}" for place in planted_places()), "Peak's distance, mm"]
    return table(header, map(recover, planted_places()))
