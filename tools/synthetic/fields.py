"""Quantities over space that can be read at any point. Positions are (..., 3) tensors in millimetres."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
import torch
from torch import Tensor
from torch.nn import functional

from inference_core.arrays import Floats


@dataclass(frozen=True)
class Field:
    values: Tensor  # (channels, x, y, z), continued beyond its edge
    box: Floats  # (2, 3): the first and last sample's position

    def at(self, positions: Tensor) -> Tensor:
        """(channels, x, y, z) for (x, y, z, 3) positions."""
        low, high = torch.tensor(self.box).float()
        grid = ((positions - low) * (2 / (high - low)) - 1).flip(-1)
        values = self.values[None].float()
        return functional.grid_sample(values, grid[None], padding_mode="border", align_corners=True)[0]


def grid_positions(box: Floats, size: Floats) -> Tensor:
    axes = [torch.linspace(low, high, int(count)) for low, high, count in zip(*box, size, strict=True)]
    return torch.stack(torch.meshgrid(*axes, indexing="ij"), -1)


def signed_distance(mask: sitk.Image) -> Tensor:
    """(x, y, z) millimetres, negative inside, without the steps of the mask's cubic voxels."""
    step = mask.GetSpacing()[0]
    # Maurer's distance is 0 on the outermost voxels, half a voxel inside the boundary.
    distance = sitk.SignedMaurerDistanceMap(mask, squaredDistance=False, useImageSpacing=True) - 0.4 * step
    return torch.from_numpy(sitk.GetArrayFromImage(sitk.SmoothingRecursiveGaussian(distance, 0.8 * step)).T)


def ellipsoid(positions: Tensor, centre: tuple[float, ...], radii: tuple[float, ...]) -> Tensor:
    """Its approximate signed distance. It is mirrored to the other side of the head."""
    mirrored = torch.cat([positions[..., :1].abs(), positions[..., 1:]], -1)
    unit = (mirrored - torch.tensor(centre)) / torch.tensor(radii)
    radius = unit.norm(dim=-1) + 1e-6
    distance: Tensor = (radius - 1) * radius / ((unit / torch.tensor(radii)).norm(dim=-1) + 1e-9)
    return distance.clamp(min=-min(radii))


def noise(shape: torch.Size, step: Floats, grain_mm: float, rng: np.random.Generator) -> Tensor:
    """Smooth, with a standard deviation near 1 and features of about `grain_mm`."""
    cells = np.ceil(np.array(shape) * step / grain_mm).astype(int) + 1
    coarse = torch.from_numpy(rng.standard_normal((1, 1, *cells), dtype=np.float32)) * 1.8
    return functional.interpolate(coarse, size=tuple(shape), mode="trilinear")[0, 0]
