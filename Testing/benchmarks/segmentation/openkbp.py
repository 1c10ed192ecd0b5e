"""Dice on the OpenKBP patients left out of training."""

import numpy as np

from inference_core import InputError
from Testing.benchmarks.segmentation.scoring import dice, segment_quietly
from Testing.benchmarks.tables import table, with_interval
from tools.segmenter.openkbp import load_patient, read_images, split


def score(patient_id):
    """A refusal counts as 0."""
    ct, truth = read_images(patient_id)
    try:
        return dice(segment_quietly(ct), truth)
    except InputError:
        return 0.0


def report(map):
    patients = split()[1]
    scores = np.array(list(map(score, patients)))
    is_whole = [load_patient(patient_id).is_whole for patient_id in patients]
    groups = {"All {}": scores, "The {} whose contours appear to reach the condyles": scores[is_whole]}
    rows = [
        (name.format(len(chosen)), with_interval(chosen, np.median, ".3f"), f"{chosen.min():.3f}")
        for name, chosen in groups.items()
    ]
    return table(["Patients", "Median Dice", "Lowest"], rows)
