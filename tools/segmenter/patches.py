"""Random OpenKBP patches. Those scans are blank outside the neck, so the clutter of real ones is added."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from tools.segmenter.openkbp import Patient

AIR = -1024.0
SOFT_TISSUE = 40.0
BONE = 300.0


@dataclass(frozen=True)
class Patches:
    patients: Sequence[Patient]
    size: tuple[int, int, int]
    spacing_mm: float
    any_pose: bool = False  # and sometimes a bare skull or jaw
    trunk_chance: float = 0.0  # a collarbone or shoulder blade can pass for half a jaw

    def __call__(self, rng: np.random.Generator) -> Tensor:
        """(3, x, y, z): HU, the mandible's share of each voxel, and each voxel's weight in the loss."""
        chances = np.array([3.0 if patient.is_whole else 1.0 for patient in self.patients])
        patient = self.patients[rng.choice(len(chances), p=chances / chances.sum())]
        spread = rng.choice([12.0, 35.0, 80.0], p=[0.55, 0.3, 0.15])
        centre = patient.jaw_centre + np.array([0, 0, 8]) + rng.normal(0, spread, 3)
        if self.trunk_chance and rng.random() < self.trunk_chance:
            bones = np.argwhere(patient.channels[0].numpy() + AIR > BONE) * patient.spacing
            centre = rng.choice([centre, *bones[bones[:, 2] < patient.jaw_centre[2] - 60][::20]])
        above_air, mandible, untrusted = self._resample(patient, centre, self._pose(rng), rng)
        hounsfield = above_air + AIR
        away_from_jaw = self._grow((mandible + untrusted) > 0) == 0
        if rng.random() < 0.25:  # skulls are not always whole
            softened = away_from_jaw & (smooth_noise(self.size, 3, rng) > 0)
            hounsfield = torch.where(softened, hounsfield.clamp(max=SOFT_TISSUE), hounsfield)
        if rng.random() < 0.7:
            blank = (hounsfield < -900) & away_from_jaw
            hounsfield = torch.where(blank, self._clutter(rng), hounsfield)
        if self.any_pose and rng.random() < 0.15:
            kept = (3 * mandible + (untrusted > 0)).clamp(max=1) if rng.random() < 0.6 else 1
            hounsfield = SOFT_TISSUE + (hounsfield - SOFT_TISSUE).clamp(min=0) * kept
        hounsfield = self._vary_scanner(hounsfield, rng)
        if rng.random() < 0.1:  # the scan ends here
            beyond = self._positions[..., 2] * int(rng.choice([-1, 1])) > rng.uniform(0, 45)
            hounsfield[beyond], mandible[beyond] = AIR, 0
        return torch.stack([hounsfield, mandible, (untrusted < 0.1).float()])

    @cached_property
    def _positions(self) -> Tensor:
        axes = [(torch.arange(count) - (count - 1) / 2) * self.spacing_mm for count in self.size]
        return torch.stack(torch.meshgrid(*axes, indexing="ij"), -1)

    def _pose(self, rng: np.random.Generator) -> Rotation:
        tilt = Rotation.from_euler("xyz", rng.normal(0, [14, 8, 16]), degrees=True)
        if not self.any_pose or rng.random() < 0.25:
            return tilt
        if rng.random() < 0.35:
            return tilt * Rotation.from_euler("z", rng.uniform(0, 360), degrees=True)
        return Rotation.random(rng=rng)

    def _resample(
        self, patient: Patient, centre: np.ndarray, rotation: Rotation, rng: np.random.Generator
    ) -> Tensor:
        stretch = rng.uniform(0.88, 1.18) * rng.uniform(0.94, 1.06, 3) * [rng.choice([-1, 1]), 1, 1]
        half_extent = (np.array(patient.channels.shape[1:]) - 1) * patient.spacing / 2
        linear = torch.tensor(rotation.as_matrix() * stretch / half_extent[:, None]).float()
        grid = self._positions @ linear.T + torch.tensor(centre / half_extent - 1).float()
        return functional.grid_sample(patient.channels[None], grid.flip(-1)[None], align_corners=True)[0]

    def _grow(self, mask: Tensor) -> Tensor:
        coarse = functional.max_pool3d(mask.float()[None, None], round(4 / self.spacing_mm))
        return functional.interpolate(functional.max_pool3d(coarse, 3, 1, 1), size=self.size)[0, 0]

    def _clutter(self, rng: np.random.Generator) -> Tensor:
        """Couches, masks, vaults and ribs as shells and rods, among other people's necks at any angle."""
        clutter = torch.full(self.size, rng.uniform(AIR, -970))
        if rng.random() < 0.6:
            clutter += (
                rng.uniform(900, 1080) * (smooth_noise(self.size, 3, rng) * 30 + 5).clamp(0, 1)
            ).float()
        if rng.random() < 0.4:
            other = self.patients[int(rng.integers(len(self.patients)))]
            centre = other.jaw_centre + np.array([0, 80, 0]) + rng.normal(0, 30, 3)
            above_air, mandible, untrusted = self._resample(other, centre, Rotation.random(rng=rng), rng)
            no_jaw = self._grow((mandible + untrusted) > 0) == 0
            clutter = torch.maximum(clutter, above_air * no_jaw + AIR)
        for _ in range(rng.integers(1, 5)):
            radii = np.exp(rng.uniform(np.log(5), np.log(250), 3))
            if rng.random() < 0.4:
                radii = rng.uniform(55, 100, 3)
            axes = torch.tensor(Rotation.random(rng=rng).as_matrix() / radii).float()
            unit = (self._positions - torch.tensor(rng.normal(0, 55, 3)).float()) @ axes
            radius = unit.norm(dim=-1)
            distance = (radius - 1) * radius / (unit @ axes.T).norm(dim=-1).clamp(min=1e-6)
            wall = ((rng.uniform(0.5, 6) - distance.abs()) / (1.5 * self.spacing_mm) + 0.5).clamp(0, 1)
            clutter = torch.lerp(clutter, torch.tensor(rng.uniform(-300, 2200)).float(), wall)
        return clutter

    def _vary_scanner(self, hounsfield: Tensor, rng: np.random.Generator) -> Tensor:
        """Mostly sharpen: real scans are finer than these 4 mm voxels."""
        blurred = hounsfield[None, None]
        for kernel in ((3, 1, 1), (1, 3, 1), (1, 1, 3)):
            padding = [side // 2 for side in reversed(kernel) for _ in range(2)]
            blurred = functional.avg_pool3d(functional.pad(blurred, padding, "replicate"), kernel, 1)
        sharpening = rng.uniform(-0.7, 2.0) * min(1, (2 / self.spacing_mm) ** 2)
        hounsfield = hounsfield + sharpening * (hounsfield - blurred[0, 0])
        hounsfield = hounsfield + hounsfield.clamp(min=0) * rng.uniform(-0.35, 0.3) + rng.normal(0, 25)
        noise = torch.from_numpy(rng.standard_normal(self.size, dtype=np.float32))
        return (hounsfield + noise * rng.uniform(0, 40)).clamp(min=AIR)


def smooth_noise(size: Sequence[int], cells: int, rng: np.random.Generator) -> Tensor:
    coarse = torch.from_numpy(rng.standard_normal((1, 1, cells, cells, cells), dtype=np.float32))
    return functional.interpolate(coarse, size=tuple(size), mode="trilinear", align_corners=True)[0, 0]
