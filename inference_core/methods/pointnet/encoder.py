"""From a cloud of points to its embedding."""

from typing import Literal

import torch
from torch import Tensor, nn

from inference_core.methods.pointnet.layers import CloudPooling
from inference_core.methods.pointnet.sampling import POINTS
from inference_core.methods.pointnet.set_abstraction import Hierarchy

EMBEDDING_SIZE = 256
_UNIT_MM = 50.0  # one constant for every jaw, so size is kept

Architecture = Literal["flat", "hierarchical"]


class Encoder(nn.Module):
    """(clouds, points, 3) in millimetres to (clouds, 256), from pooled features and the cloud's extents.

    "flat" is the "adapted PointNet++" of Shimkus et al. 2025, which pools once.
    """

    def __init__(self, architecture: Architecture = "flat", points: int = POINTS) -> None:
        super().__init__()
        self.architecture, self.points = architecture, points
        self.shared = CloudPooling(3, 64, 128, 256) if architecture == "flat" else Hierarchy(points)
        self.extents = nn.Linear(3, 32)
        self.mixer = nn.Linear(256 + 32, EMBEDDING_SIZE)
        self.dropout = nn.Dropout(0.5)

    def forward(self, clouds: Tensor) -> Tensor:
        embedding: Tensor = self.dropout(self.mixer(self.pooled_features(clouds)).relu())
        return embedding

    def pooled_features(self, clouds: Tensor) -> Tensor:
        clouds = clouds / _UNIT_MM
        return torch.cat([self.shared(clouds), self.extents(clouds.max(1).values - clouds.min(1).values)], 1)
