"""Quicker layers in the place of a SegResNetDS's own, for one volume at a time on the CPU."""

from collections.abc import Callable

import torch
from monai.networks.nets.segresnet_ds import SegResBlock
from torch import Tensor, nn
from torch.nn import functional

from inference_core.segmentation.winograd import TILE, add_convolution

WINOGRAD_CHANNELS = 32  # with fewer, its transforms cost more than they save


def speed_up(module: nn.Module) -> None:
    """In place. The weights stay where they are."""
    for name, child in module.named_children():
        if isinstance(child, SegResBlock) and _is_usual(child):
            setattr(module, name, _Block(child))
        elif isinstance(child, nn.Conv3d):
            setattr(module, name, _Convolution(child))
        else:
            speed_up(child)


def _is_usual(block: SegResBlock) -> bool:
    is_known = isinstance(block.norm1, nn.BatchNorm3d | nn.InstanceNorm3d)
    return is_known and isinstance(block.act1, nn.ReLU) and block.conv1.kernel_size == (3, 3, 3)


class _Convolution(nn.Module):
    """Left to choose, torch unfolds a single small volume into a matrix, which is several times slower."""

    def __init__(self, plain: nn.Conv3d) -> None:
        super().__init__()
        self.plain = plain

    def forward(self, features: Tensor) -> Tensor:
        return _convolved(features, self.plain)


class _Block(nn.Module):
    """It overwrites its input, which the network never uses again."""

    def __init__(self, plain: SegResBlock) -> None:
        super().__init__()
        self.plain = plain

    def forward(self, features: Tensor) -> Tensor:
        plain, (channels, width, length, _) = self.plain, features.shape[1:]
        first = _activation(features, plain.norm1)
        if channels < WINOGRAD_CHANNELS or width % TILE or length % TILE:
            inner = _convolved(first(features), plain.conv1)
            return features.add_(_convolved(_activation(inner, plain.norm2)(inner), plain.conv2))
        inner = add_convolution(torch.zeros_like(features), features, plain.conv1.weight, first)
        return add_convolution(features, inner, plain.conv2.weight, _activation(inner, plain.norm2))


def _convolved(features: Tensor, layer: nn.Conv3d) -> Tensor:
    if not torch.backends.mkldnn.is_available():
        return layer.forward(features)
    geometry = tuple(map(int, layer.padding)), layer.stride, layer.dilation, layer.groups
    return torch.mkldnn_convolution(features, layer.weight, layer.bias, *geometry)


def _activation(features: Tensor, norm: nn.Module) -> Callable[[Tensor], Tensor]:
    """The norm and the ReLU, for any part of `features`."""
    assert isinstance(norm, nn.BatchNorm3d | nn.InstanceNorm3d)
    statistics = _moments(features) if norm.running_mean is None else (norm.running_mean, norm.running_var)
    return lambda part: functional.batch_norm(part, *statistics, norm.weight, norm.bias, eps=norm.eps).relu_()


def _moments(features: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and variance. Torch would first copy the volume into another order.

    Plane by plane: that stays in the cache, and one running sum over millions of voxels would drift.
    """
    planes = features[0].movedim(0, 3).flatten(1, 2)
    found = (torch.batch_norm_update_stats(plane, None, None, 0) for plane in planes)
    means, variances = (torch.stack(column) for column in zip(*found, strict=True))
    return means.mean(0), variances.mean(0) + means.var(0, correction=0)
