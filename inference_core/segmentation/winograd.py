"""A 3x3x3 convolution in a quarter of the multiplications: F(4, 3) of Lavin and Gray 2016, along x and y.

A processor runs wide convolutions at its peak already, and torch has no such kernel for it.
"""

from collections.abc import Callable
from math import ceil

import torch
from torch import Tensor

TILE = 4
_FROM_VOXELS = torch.tensor(
    [
        [4.0, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_FROM_KERNEL = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_TO_VOXELS = torch.tensor(
    [[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)
_TILES_AT_ONCE = 256  # they stay in the cache


def add_convolution(
    total: Tensor, features: Tensor, kernel: Tensor, before: Callable[[Tensor], Tensor]
) -> Tensor:
    """`total += conv3d(before(features), kernel, padding=1)`, where `before` acts on each voxel alone.

    For one volume, whose width and length are multiples of `TILE`.
    """
    (outputs, inputs), (width, length, height) = kernel.shape[:2], features.shape[2:]
    weights = _along_both(_FROM_KERNEL, kernel.permute(2, 3, 4, 1, 0)).view(36, 3, inputs, outputs)
    rows_at_once = ceil(_TILES_AT_ONCE / height)
    slab = features.new_zeros(TILE + 2, length + 2, height + 2, inputs)
    sources = slab.unfold(1, TILE + 2, TILE).permute(0, 4, 1, 2, 3).split(rows_at_once, 2)
    targets = total[0].movedim(0, 3).unflatten(1, (-1, TILE)).transpose(1, 2).split(TILE)
    for x, target in zip(range(0, width, TILE), targets, strict=True):
        planes, first = before(features[:, :, max(x - 1, 0) : x + TILE + 1])[0].movedim(0, 3), int(x == 0)
        slab[first : first + len(planes), 1:-1, 1:-1] = planes
        slab[first + len(planes) :] = 0
        for source, place in zip(sources, target.split(rows_at_once, 2), strict=True):
            # The rows lie end to end, and what is computed across a joint is dropped.
            lines = _along_both(_FROM_VOXELS, source).view(36, -1, inputs)
            sums = lines[:, :-2].bmm(weights[:, 0])
            sums.baddbmm_(lines[:, 1:-1], weights[:, 1]).baddbmm_(lines[:, 2:], weights[:, 2])
            voxels = _along_both(_TO_VOXELS, sums).view(TILE, TILE, -1, outputs)
            place += voxels.unfold(2, height, height + 2).transpose(3, 4)
    return total


def _along_both(matrix: Tensor, tiles: Tensor) -> Tensor:
    """Of the first two axes."""
    new, old = matrix.shape
    halfway = matrix.expand(old, new, old).bmm(tiles.reshape(old, old, -1))
    return matrix @ halfway.view(old, -1)
