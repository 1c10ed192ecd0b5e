"""Layers that treat every point alike, and the max pool over them."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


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


class Pooling(nn.Sequential):
    """Shared layers and a max pool: (sets, points, first width) to (sets, last width)."""

    def __init__(self, *widths: int) -> None:
        layers = [(SharedLayer(*pair), nn.ReLU(inplace=True)) for pair in pairwise(widths)]
        # The last ReLU commutes with the max pool, and is cheaper after it.
        super().__init__(*[module for layer in layers for module in layer][:-1])

    def features(self, points: Tensor) -> Tensor:
        for layer in self:
            points = layer(points)
        return points

    def forward(self, sets: Tensor) -> Tensor:
        features: Tensor = self.features(sets.flatten(0, 1)).unflatten(0, sets.shape[:2])
        return features.take_along_dim(_winners(features), 1)[:, 0].relu()


class CloudPooling(Pooling):
    """The same for sets of thousands, of which only the winners change the output or its gradient."""

    def forward(self, sets: Tensor) -> Tensor:
        if not self.training:
            with torch.no_grad():
                winners = [_winners(self.features(cloud)[None]) for cloud in sets]
            sets = sets.take_along_dim(torch.cat(winners).mT, 1)
        return super().forward(sets)


def _winners(features: Tensor) -> Tensor:
    """(sets, 1, channels). On the CPU, channels-last pooling finds them ten times faster than argmax."""
    image = features.detach()[:, :, None].permute(0, 3, 1, 2)
    winners: Tensor = functional.max_pool2d(image, (features.shape[1], 1), return_indices=True)[1]
    return winners.flatten(1)[:, None]
