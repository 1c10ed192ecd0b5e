"""Layers that treat every point alike, and the max pool over them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

Affine = tuple[Tensor, Tensor]  # weight and bias


class SharedLayer(nn.Module):
    """A 1x1 convolution over the points, with batch norm."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, points: Tensor) -> Tensor:
        if self.training:
            return cast(Tensor, self.norm(self.linear(points)))
        return functional.linear(points, *self.folded(points))

    def folded(self, points: Tensor) -> Affine:
        """Both as one map. In training, the norm's statistics follow from the moments of the input."""
        norm, weight = self.norm, self.linear.weight
        mean, variance = cast(tuple[Tensor, Tensor], (norm.running_mean, norm.running_var))
        if self.training:
            centre, covariance = _Moments.apply(rows := points.flatten(0, -2))  # type: ignore[no-untyped-call]
            new_mean, new_variance = weight @ centre, (weight @ covariance * weight).sum(1).clamp(min=0)
            batches = cast(Tensor, norm.num_batches_tracked).add_(1)
            share = norm.momentum or 1 / int(batches)
            mean.lerp_(new_mean.detach(), share)
            variance.lerp_(new_variance.detach() * len(rows) / (len(rows) - 1), share)
            mean, variance = new_mean, new_variance
        gain = norm.weight * (variance + norm.eps).rsqrt()
        return weight * gain[:, None], norm.bias - mean * gain


class _Moments(torch.autograd.Function):
    """Mean and covariance of the rows, with one product in each direction where autograd would take three."""

    @staticmethod
    def forward(context: Any, rows: Tensor) -> tuple[Tensor, Tensor]:
        mean = rows.mean(0)
        context.save_for_backward(rows, mean)
        return mean, rows.T @ rows / len(rows) - mean.outer(mean)

    @staticmethod
    def backward(context: Any, by_mean: Tensor, by_covariance: Tensor) -> Tensor:
        rows, mean = context.saved_tensors
        both_ways = (by_covariance + by_covariance.T) / len(rows)
        return torch.addmm(by_mean / len(rows) - mean @ both_ways, rows, both_ways)


class Pooling(nn.Sequential):
    """Shared layers and a max pool: (sets, points, first width) to (sets, last width)."""

    def __init__(self, *widths: int) -> None:
        layers = [(SharedLayer(*pair), nn.ReLU(inplace=True)) for pair in pairwise(widths)]
        # The last ReLU commutes with the max pool, and is cheaper after it.
        super().__init__(*[module for layer in layers for module in layer][:-1])

    def forward(self, sets: Tensor) -> Tensor:
        points = sets.flatten(0, 1)
        for layer in self:
            points = layer(points)
        features: Tensor = points.unflatten(0, sets.shape[:2])
        return features.take_along_dim(_winners(features), 1)[:, 0].relu()


class CloudPooling(Pooling):
    """The same for sets of thousands. Besides the norms' statistics, only the winners have a gradient."""

    def forward(self, sets: Tensor) -> Tensor:
        *inner, last = (layer for layer in self if isinstance(layer, SharedLayer))
        maps, hidden = [], sets
        for layer in inner:
            maps.append(layer.folded(hidden))
            if self.training:
                hidden = _activated(hidden, maps[-1:])
        weight, bias = last.folded(hidden)
        with torch.no_grad():
            parts = hidden.split(len(sets) if sets.is_cuda else 1)  # one cloud stays in a processor's cache
            winners = [_winners(_activated(part, [] if self.training else maps) @ weight.T) for part in parts]
        chosen = sets.take_along_dim(torch.cat(winners).mT, 1)
        return ((_activated(chosen, maps) * weight).sum(2) + bias).relu()


def _activated(sets: Tensor, maps: Sequence[Affine]) -> Tensor:
    points = sets.flatten(0, 1)
    for weight, bias in maps:
        points = functional.linear(points, weight, bias).relu_()
    return points.view(*sets.shape[:2], -1)


def _winners(features: Tensor) -> Tensor:
    """(sets, 1, channels). On the CPU, channels-last pooling finds them ten times faster than argmax."""
    if features.is_cuda:
        return features.argmax(1, keepdim=True)
    image = features.detach()[:, :, None].permute(0, 3, 1, 2)
    winners: Tensor = functional.max_pool2d(image, (features.shape[1], 1), return_indices=True)[1]
    return winners.flatten(1)[:, None]
