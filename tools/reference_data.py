"""Where the recipes find their data and keep their checkpoints."""

import os
from pathlib import Path

import pandas as pd

CHECKPOINTS = Path(__file__).parent.parent / "build" / "checkpoints"


def data_folder() -> Path:
    if "MANDIBLESEX_DATA" not in os.environ:
        raise SystemExit("Set MANDIBLESEX_DATA to the reference data folder: see docs/development.md.")
    return Path(os.environ["MANDIBLESEX_DATA"])


def whole_masks() -> pd.DataFrame:
    """Every mask of a whole mandible: `file` (absolute), `person` and `primary`. No sex is read."""
    folder = data_folder() / "mandibles"
    masks = pd.read_csv(folder / "all-masks.csv", usecols=["file", "person", "primary", "note"])
    masks["file"] = [folder / name for name in masks.file]
    return masks[masks.note.isna()].reset_index(drop=True)
