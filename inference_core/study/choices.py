"""What a study lets its user choose. `--help` imports this: keep it light."""

from typing import Literal, get_args

from inference_core.errors import InputError
from inference_core.methods.pointnet.sampling import POINT_LIMITS

Method = Literal["pointnet", "osteometric"]
Recipe = Literal[
    "auto", "frozen", "finetune", "paper", "hierarchical", "discriminant", "lda", "logistic", "svm"
]
RECIPES = get_args(Recipe)
RECIPES_OF_LENGTHS = ("discriminant", "lda", "logistic", "svm")  # for a cranium or landmarks
FOLDS = 5


def check_points(points: int) -> None:
    if not POINT_LIMITS[0] <= points <= POINT_LIMITS[1]:
        raise InputError("A cloud must have from {} to {} points.".format(*POINT_LIMITS))


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must lie from 0 to {2**32 - 1}.")
