"""Teach an encoder the sexes."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inference_core.arrays import Flags
from inference_core.methods.pointnet.classifier import Classifier
from inference_core.methods.pointnet.encoder import EMBEDDING_SIZE, Encoder
from inference_core.methods.pointnet.learning import History, Lesson, Schedule, learn, seeded


def teach_sex(
    encoder: Encoder, is_female: Flags, schedule: Schedule, lesson: Lesson, start: Classifier | None = None
) -> History:
    """In place. The head is thrown away; starting it from a fitted classifier spares a trained encoder."""
    with seeded(lesson.seed):
        head = nn.Linear(EMBEDDING_SIZE, 2)
    if start:
        signs = np.array([-0.5, 0.5])
        weight, bias = np.outer(signs, start.weights), signs * start.intercept
        head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    network = nn.Sequential(encoder, head)
    sexes = torch.tensor(is_female.astype(np.int64))
    equal_priors = len(sexes) / (2 * sexes.bincount())

    def losses(clouds: Tensor, jaws: Tensor) -> Tensor:
        truth, weights = sexes[jaws].to(clouds.device), equal_priors.to(clouds.device)
        return functional.cross_entropy(network(clouds), truth, weights, reduction="none")

    return learn(network, losses, schedule, lesson)
