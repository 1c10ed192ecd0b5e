"""Teach an encoder to rebuild the cloud. It never sees a sex."""

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn

from inference_core.methods.pointnet.encoder import EMBEDDING_SIZE, Encoder
from inference_core.methods.pointnet.learning import History, Lesson, Schedule, draw_cloud, learn, seeded

PUBLISHED_SCHEDULE = Schedule(1e-3, epochs=20, patience=3)


class Decoder(nn.Module):
    """It gives offsets from one jaw's cloud, so that its few epochs go to how jaws differ."""

    start: Tensor

    def __init__(self, start: Tensor) -> None:
        super().__init__()
        self.register_buffer("start", start)
        hidden = nn.Linear(EMBEDDING_SIZE, 512), nn.ReLU(), nn.Linear(512, 1024), nn.ReLU()
        self.layers = nn.Sequential(*hidden, nn.Linear(1024, start.numel()))

    def forward(self, embeddings: Tensor) -> Tensor:
        clouds: Tensor = self.start + self.layers(embeddings).unflatten(1, self.start.shape)
        return clouds


def chamfer(clouds: Tensor, others: Tensor) -> Tensor:
    """For each pair of clouds, the mean squared distance to the nearest point of the other, both ways."""
    return _squared_gaps(clouds, others) + _squared_gaps(others, clouds)


def _squared_gaps(clouds: Tensor, targets: Tensor) -> Tensor:
    pairs = zip(clouds.detach().cpu().numpy(), targets.detach().cpu().numpy(), strict=True)
    nearest = np.array([KDTree(target, balanced_tree=False).query(cloud)[1] for cloud, target in pairs])
    matched = targets.take_along_dim(torch.tensor(nearest, device=targets.device)[..., None], 1)
    return (clouds - matched).square().sum(2).mean(1)


def teach_shape(points: int, schedule: Schedule, lesson: Lesson) -> tuple[Encoder, History]:
    with seeded(lesson.seed):
        encoder = Encoder(points=points)
        network = nn.Sequential(encoder, Decoder(draw_cloud(lesson.pools[lesson.training[0]])))
    return encoder, learn(network, lambda clouds, _: chamfer(network(clouds), clouds), schedule, lesson)
