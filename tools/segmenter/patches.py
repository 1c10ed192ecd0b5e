"""Random training patches. OpenKBP is blank outside the neck, so the clutter of real scans is added."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch.nn import functional

from tools.segmenter.openkbp import Patient

SIZE = (64, 64, 48)
SPACING_MM = 2.0
AIR = -1024.0
_POSITIONS = torch.stack(
    torch.meshgrid(*[(torch.arange(n) - (n - 1) / 2) * SPACING_MM for n in SIZE], indexing="ij"), -1
)


def draw_patch(patients: Sequence[Patient], rng: np.random.Generator) -> torch.Tensor:
    """(3, x, y, z): HU, the mandible's share of each voxel, and each voxel's weight in the loss."""
    chances = np.array([3.0 if patient.is_whole else 1.0 for patient in patients])
    patient = patients[rng.choice(len(patients), p=chances / chances.sum())]
    spread = rng.choice([12.0, 35.0, 80.0], p=[0.55, 0.3, 0.15])
    centre = patient.jaw_centre + np.array([0, 0, 8]) + rng.normal(0, spread, 3)
    tilt = Rotation.from_euler("xyz", rng.normal(0, [14, 8, 16]), degrees=True)
    above_air, mandible, untrusted = _resample(patient, centre, tilt, rng)
    hounsfield = above_air + AIR
    away_from_jaw = _grow((mandible + untrusted) > 0) == 0
    if rng.random() < 0.25:
        hounsfield = _soften_surroundings(hounsfield, away_from_jaw, rng)
    if rng.random() < 0.7:
        blank = (hounsfield < -900) & away_from_jaw
        hounsfield = torch.where(blank, _clutter(patients, rng), hounsfield)
    hounsfield = _vary_scanner(hounsfield, rng)
    if rng.random() < 0.1:  # the scan ends here
        beyond = _POSITIONS[..., 2] * rng.choice([-1, 1]) > rng.uniform(0, 45)
        hounsfield[beyond], mandible[beyond] = AIR, 0
    return torch.stack([hounsfield, mandible, (untrusted < 0.1).float()])


def _resample(
    patient: Patient, centre: np.ndarray, rotation: Rotation, rng: np.random.Generator
) -> torch.Tensor:
    stretch = rng.uniform(0.88, 1.18) * rng.uniform(0.94, 1.06, 3) * [rng.choice([-1, 1]), 1, 1]
    half_extent = (np.array(patient.channels.shape[1:]) - 1) * patient.spacing / 2
    linear = torch.tensor(rotation.as_matrix() * stretch / half_extent[:, None]).float()
    grid = _POSITIONS @ linear.T + torch.tensor(centre / half_extent - 1).float()
    return functional.grid_sample(patient.channels[None], grid.flip(-1)[None], align_corners=True)[0]


def _grow(mask: torch.Tensor) -> torch.Tensor:
    coarse = functional.max_pool3d(mask.float()[None, None], 2)
    return functional.interpolate(functional.max_pool3d(coarse, 3, 1, 1), size=SIZE)[0, 0]


def _soften_surroundings(
    hounsfield: torch.Tensor, away_from_jaw: torch.Tensor, rng: np.random.Generator
) -> torch.Tensor:
    """Turn some of the other bones into soft tissue: skulls are not always whole."""
    return torch.where(away_from_jaw & (_smooth_noise(3, rng) > 0), hounsfield.clamp(max=40), hounsfield)


def _clutter(patients: Sequence[Patient], rng: np.random.Generator) -> torch.Tensor:
    """Couches, masks, vaults and ribs as shells and rods, among other people's necks at any angle."""
    clutter = torch.full(SIZE, rng.uniform(AIR, -970))
    if rng.random() < 0.6:
        clutter += (rng.uniform(900, 1080) * (_smooth_noise(3, rng) * 30 + 5).clamp(0, 1)).float()
    if rng.random() < 0.4:
        other = patients[int(rng.integers(len(patients)))]
        centre = other.jaw_centre + np.array([0, 80, 0]) + rng.normal(0, 30, 3)
        above_air, mandible, untrusted = _resample(other, centre, Rotation.random(rng=rng), rng)
        no_jaw = _grow((mandible + untrusted) > 0) == 0
        clutter = torch.maximum(clutter, above_air * no_jaw + AIR)
    for _ in range(rng.integers(1, 5)):
        radii = np.exp(rng.uniform(np.log(5), np.log(250), 3))
        if rng.random() < 0.4:
            radii = rng.uniform(55, 100, 3)
        axes = torch.tensor(Rotation.random(rng=rng).as_matrix() / radii).float()
        unit = (_POSITIONS - torch.tensor(rng.normal(0, 55, 3)).float()) @ axes
        radius = unit.norm(dim=-1)
        distance = (radius - 1) * radius / (unit @ axes.T).norm(dim=-1).clamp(min=1e-6)
        wall = ((rng.uniform(0.5, 6) - distance.abs()) / 3 + 0.5).clamp(0, 1)
        clutter = torch.lerp(clutter, torch.tensor(rng.uniform(-300, 2200)).float(), wall)
    return clutter


def _vary_scanner(hounsfield: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Mostly sharpen: real scans are finer than these 4 mm voxels."""
    blurred = hounsfield[None, None]
    for kernel in ((3, 1, 1), (1, 3, 1), (1, 1, 3)):
        padding = [side // 2 for side in reversed(kernel) for _ in range(2)]
        blurred = functional.avg_pool3d(functional.pad(blurred, padding, "replicate"), kernel, 1)
    hounsfield = hounsfield + rng.uniform(-0.7, 2.0) * (hounsfield - blurred[0, 0])
    hounsfield = hounsfield + hounsfield.clamp(min=0) * rng.uniform(-0.35, 0.3) + rng.normal(0, 25)
    noise = torch.from_numpy(rng.standard_normal(SIZE, dtype=np.float32))
    return (hounsfield + noise * rng.uniform(0, 40)).clamp(min=AIR)


def _smooth_noise(cells: int, rng: np.random.Generator) -> torch.Tensor:
    coarse = torch.from_numpy(rng.standard_normal((1, 1, cells, cells, cells), dtype=np.float32))
    return functional.interpolate(coarse, size=SIZE, mode="trilinear", align_corners=True)[0, 0]
