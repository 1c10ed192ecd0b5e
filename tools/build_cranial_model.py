"""Fit the shipped model of the cranium: `python -m tools.build_cranial_model`."""

from dataclasses import replace

import inference_core
from inference_core.methods.model import SHIPPED_CRANIAL_MODEL
from tools.reference_data import data_folder

DESCRIPTION = "CT of living people of three ancestry groups (Simmons-Ehrhardt, Ehrhardt and Monson 2019)"
CAVEAT = (
    "Provisional model, fitted on CT measurements of {male} men and {female} women of one collection. "
    "It is not validated for casework."
)

if __name__ == "__main__":
    table = data_folder() / "cranial" / "ct-measurements.csv"
    model = inference_core.train(
        table, recipe="discriminant", name="cranium-1", description=DESCRIPTION
    ).model
    replace(model, caveat=CAVEAT.format(**model.provenance["reference_sample"])).save(SHIPPED_CRANIAL_MODEL)
