"""The technical error of each measurement, between two raters' contours of one scan."""

import numpy as np
import pandas as pd

import inference_core
from inference_core.osteometry import DEFINITIONS, KEYS
from Testing.benchmarks.tables import table, with_interval
from tools.reference_data import whole_masks


def differences(file):
    first, second = (
        pd.Series(inference_core.measure(file.parent.with_name(rater) / file.name).measurements)
        for rater in ("oncologist", "radiographer")
    )
    return first - second


def _technical_error(values, axis=None):
    return np.sqrt(np.square(values).mean(axis) / 2)


def report(map):
    masks = whole_masks()
    files = masks[[file.parent.name == "oncologist" for file in masks.file]].drop_duplicates("person").file
    gaps, rows = pd.DataFrame(map(differences, files)), []
    for name in DEFINITIONS:
        key = max(
            (key for key in KEYS if KEYS[key][0] == name),
            key=lambda key: _technical_error(gaps[key].dropna().to_numpy()),
        )
        values = gaps[key].dropna().to_numpy()
        rows.append([f"`{name}`", len(values), with_interval(values, _technical_error, ".1f")])
    return table(["Measurement", "People", "Technical error, mm or °"], rows)
