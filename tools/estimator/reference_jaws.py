"""The reference contours as the product prepares them, and their folds."""

from functools import cache
from pathlib import Path

import pandas as pd
import SimpleITK as sitk
from sklearn.model_selection import StratifiedKFold

from inference_core.anatomy.preparation import remains_from_mask
from inference_core.anatomy.remains import Remains
from inference_core.study.collection import Cohort
from inference_core.study.specimens import Preparation, Specimen, prepare
from tools.reference_data import CHECKPOINTS, data_folder

FOLDS = 6
SEED = 0


@cache
def prepared(file: Path) -> Remains:
    return remains_from_mask(sitk.ReadImage(file) > 0)


@cache
def specimens(table: str) -> list[Specimen]:
    """In the order of that table's rows."""
    entries = Cohort(data_folder() / "mandibles" / table).entries()
    return prepare(entries, Preparation(cache=CHECKPOINTS / "jaws"))


def cohort() -> pd.DataFrame:
    """One row a person: `file` (absolute), `person`, `is_female`, and the `fold` that tests them."""
    folder = data_folder() / "mandibles"
    people = pd.read_csv(folder / "cohort.csv")
    people["file"] = [folder / name for name in people.file]
    people["is_female"] = people.pop("sex") == "F"
    people["fold"] = 0
    splits = StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(people, people.is_female)
    for fold, (_, test) in enumerate(splits):
        people.loc[test, "fold"] = fold
    return people
