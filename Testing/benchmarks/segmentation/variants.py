"""The real DICOM series, stored and scanned in other ways, against the clean one."""

import tempfile
from pathlib import Path

from scipy.special import logit

import inference_core
from Testing.benchmarks.segmentation.scoring import BREADTHS
from Testing.benchmarks.tables import table
from Testing.standins.dicom_variants import RESCANNED, STORED, load_slices
from tools.reference_data import data_folder

VARIANTS = STORED | RESCANNED


def figures(name):
    """Both breadths and the log-odds, of a variant or of the clean series."""
    source = data_folder() / "ct" / "head-neck-dicom"
    with tempfile.TemporaryDirectory() as folder:
        found = inference_core.estimate(VARIANTS[name](load_slices(source), Path(folder)) if name else source)
    return [*(found.measurements[breadth] for breadth in BREADTHS), logit(found.p_female)]


def report(map):
    clean, *others = map(figures, [None, *VARIANTS])
    rows = [
        (name, *(f"{value - usual:+.2f}" for value, usual in zip(found, clean, strict=True)))
        for name, found in zip(VARIANTS, others, strict=True)
    ]
    first = ("The clean series", *(f"{value:.2f}" for value in clean))
    return table(["Variant", "Bicondylar, mm", "Bigonial, mm", "Log-odds"], [first, *rows])
