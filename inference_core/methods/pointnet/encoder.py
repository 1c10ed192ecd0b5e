"""The "adapted PointNet++" of Shimkus et al. 2025: shared layers, a max pool and the cloud's extents."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

POINTS = 4096
EMBEDDING_SIZE = 256
_WIDTHS = (3, 64, 128, 256)
_UNIT_MM = 50.0  # one constant for every jaw, so size is kept


class SharedLayer(nn.Module):
    """A 1x1 convolution over the points, with batch norm."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, points: Tensor) -> Tensor:
        norm = self.norm
        if self.training or norm.running_mean is None or norm.running_var is None:
            normalized: Tensor = norm(self.linear(points))
            return normalized
        gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weight, bias = self.linear.weight * gain[:, None], norm.bias - norm.running_mean * gain
        return functional.linear(points, weight, bias)


class Encoder(nn.Module):
    """(clouds, points, 3) in millimetres to (clouds, 256)."""

    def __init__(self) -> None:
        super().__init__()
        first, second, third = (SharedLayer(*widths) for widths in pairwise(_WIDTHS))
        # The third ReLU commutes with the max pool, and is cheaper after it.
        self.shared = nn.Sequential(first, nn.ReLU(inplace=True), second, nn.ReLU(inplace=True), third)
        self.extents = nn.Linear(3, 32)
        self.mixer = nn.Linear(_WIDTHS[-1] + 32, EMBEDDING_SIZE)
        self.dropout = nn.Dropout(0.5)

    def forward(self, clouds: Tensor) -> Tensor:
        embedding: Tensor = self.dropout(self.mixer(self.pooled_features(clouds)).relu())
        return embedding

    def pooled_features(self, clouds: Tensor) -> Tensor:
        clouds = clouds / _UNIT_MM
        if not self.training:
            clouds = clouds.take_along_dim(self._decisive_points(clouds)[..., None], 1)
        features = self.shared(clouds.flatten(0, 1)).unflatten(0, clouds.shape[:2])
        return torch.cat([features.max(1).values.relu(), self.extents(clouds.amax(1) - clouds.amin(1))], 1)

    @torch.no_grad()
    def _decisive_points(self, clouds: Tensor) -> Tensor:
        """The points that win the pool or set an extent: the rest change neither output nor gradient."""
        winners = []
        for cloud in clouds:
            # On the CPU, channels-last pooling finds the winners ten times faster than argmax.
            image = self.shared(cloud)[None, :, None].permute(0, 3, 1, 2)
            winners.append(functional.max_pool2d(image, (len(cloud), 1), return_indices=True)[1].flatten())
        return torch.cat([torch.stack(winners), clouds.argmin(1), clouds.argmax(1)], 1)
