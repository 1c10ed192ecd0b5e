"""What a scanner makes of a head: blur, slices, noise and streaks from metal."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from inference_core.arrays import Floats
from tools.synthetic.fields import grid_positions, noise
from tools.synthetic.people import Person
from tools.synthetic.tissues import AIR_HU, Tissues, Traits, paint_head

MAX_HU = 3071


@dataclass(frozen=True)
class Head:
    """Tissues on a fine grid along the scanner's axes."""

    tissues: Tissues
    origin: Floats
    step: Floats
    pose: Rotation  # from the head's frame to the scanner's

    def image(self, voxels: Tensor, factors: Floats | None = None) -> sitk.Image:
        """(x, y, z) voxels that each span `factors` of the head's own."""
        factors = np.ones(3) if factors is None else factors
        image = sitk.GetImageFromArray(voxels.numpy().T)
        image.SetSpacing((self.step * factors).tolist())
        image.SetOrigin((self.origin + self.step * (factors - 1) / 2).tolist())
        return image


def lay_head(
    person: Person, traits: Traits, pose: Rotation, box: Floats, step: Floats, rng: np.random.Generator
) -> Head:
    """The part of the head that lies in the scanner's `box`."""
    size = np.ceil((box[1] - box[0]) / step) + 1
    positions = grid_positions(np.array([box[0], box[0] + (size - 1) * step]), size)
    at = positions @ torch.tensor(pose.as_matrix()).float()
    return Head(paint_head(person, traits, at, step, rng), box[0], step, pose)


def scan(head: Head, factors: Floats, rng: np.random.Generator) -> sitk.Image:
    """With voxels `factors` times the head's own step. The kernel and the dose are random."""
    spacing = head.step * factors
    blur_mm = np.hypot(rng.uniform(0.15, 0.65), rng.uniform(0.15, 0.5) * spacing)
    blur_mm[1] = blur_mm[0]
    voxels = ndimage.gaussian_filter(head.tissues.hounsfield.numpy(), blur_mm / head.step)
    hounsfield = functional.avg_pool3d(torch.from_numpy(voxels)[None], factors.astype(int).tolist())[0]
    if rng.random() < 0.3:  # a bone kernel overshoots at edges
        smooth = torch.from_numpy(ndimage.gaussian_filter(hounsfield.numpy(), (1.2, 1.2, 0)))
        hounsfield += rng.uniform(0.3, 1.2) * (hounsfield - smooth).clamp(-500, 500)
    if rng.random() < 0.2:  # the shading of a cone beam
        hounsfield += (hounsfield - AIR_HU) * 0.05 * noise(hounsfield.shape, spacing, 50, rng)

    first = head.origin + head.step * (factors - 1) / 2
    x, y, z = (first[axis] + spacing[axis] * np.arange(hounsfield.shape[axis]) for axis in range(3))
    fillings = head.tissues.fillings @ head.pose.as_matrix().T
    hounsfield += _streaks(fillings, x[:, None], y[None], z, spacing[2], rng)
    grain = ndimage.gaussian_filter(rng.standard_normal(hounsfield.shape, np.float32), (0.6, 0.6, 0))
    hounsfield += torch.from_numpy(grain / grain.std()) * float(np.exp(rng.uniform(np.log(6), np.log(70))))
    return head.image(hounsfield.clamp(-1024, MAX_HU).short(), factors)


def _streaks(
    fillings: Floats, x: Floats, y: Floats, z: Floats, thickness: float, rng: np.random.Generator
) -> Tensor:
    """In each filling's own slices: rays around it, and a dark band towards each other filling."""
    streaks = torch.zeros(len(x), y.shape[1], len(z))

    def add(pattern: Floats, in_slice: Floats) -> None:
        for index in np.flatnonzero(in_slice > 0.02):
            streaks[..., index] += torch.from_numpy(pattern * in_slice[index])

    slices = [np.exp(-(((z - level) / np.hypot(2.5, thickness / 2)) ** 4)) for level in fillings[:, 2]]
    for centre, in_slice in zip(fillings, slices, strict=True):
        across, along = x - centre[0], y - centre[1]
        rays = rng.normal(0, 1, rng.integers(12, 70))
        angles = np.linspace(0, np.pi, len(rays), endpoint=False)
        pattern = np.interp(np.arctan2(along, across), angles, rays, period=np.pi)
        add(pattern * rng.uniform(150, 900) / (1 + np.hypot(across, along) / 9), in_slice)
    for one, other in combinations(range(len(fillings)), 2):
        start, direction = fillings[one, :2], fillings[other, :2] - fillings[one, :2]
        direction = direction / (np.linalg.norm(direction) + 1e-6)
        aside = ((x - start[0]) * direction[1] - (y - start[1]) * direction[0]) / rng.uniform(1.5, 3.5)
        fading = 1 / (1 + np.hypot(x - start[0], y - start[1]) / 50)
        band = (aside**2 - 1) * np.exp(-(aside**2) / 2)
        add(band * fading * rng.uniform(100, 700), slices[one] * slices[other])
    return streaks
