"""Training patches for the refiner: synthetic CT, with an outline as wrong as the outliner's can be."""

from collections import deque
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage
from scipy.spatial.transform import Rotation
from torch import Tensor

from inference_core.anatomy.template import Region
from inference_core.arrays import Floats
from inference_core.formats.grids import box_around, image_like, resample_box, resample_scan
from inference_core.segmentation.calibration import immerse
from inference_core.segmentation.refiner import refiner_input
from tools.segmenter.training import Batch
from tools.synthetic.fields import noise
from tools.synthetic.people import Person, load_person, split
from tools.synthetic.scanner import lay_head, scan
from tools.synthetic.tissues import Traits

BLOCK_VOXELS = 64
POOL_BLOCKS = 100
NEW_BLOCK_CHANCE = 0.25  # at each step: rendering costs more than training
BATCH = 4
EDGE_SOFTNESS_MM = 0.25  # makes the logit a distance near the boundary, which interpolates well
REGION_CHANCES = {
    Region.CONDYLE: 0.3,
    Region.CORONOID: 0.14,
    Region.RIDGE: 0.16,
    Region.RAMUS: 0.1,
    Region.ANGLE: 0.12,
    Region.BODY: 0.1,
    Region.CHIN: 0.08,
}


class FinePatches:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self._config = config
        self._people = [load_person(file) for file in split()[0]] + [load_person(None)] * 6
        self._pool: deque[Tensor] = deque(maxlen=POOL_BLOCKS)

    def draw_batch(self, rng: np.random.Generator) -> Batch:
        while len(self._pool) < 2 * BATCH:
            self._pool.append(self._block(rng))
        if rng.random() < NEW_BLOCK_CHANCE:
            self._pool.append(self._block(rng))
        patches = torch.stack([self._patch(rng) for _ in range(BATCH)])
        return patches[:, :2], patches[:, 2], torch.ones_like(patches[:, 2])

    def _patch(self, rng: np.random.Generator) -> Tensor:
        side = self._config["roi_size"][0]
        x, y, z = (slice(start, start + side) for start in rng.integers(0, BLOCK_VOXELS - side + 1, 3))
        patch = self._pool[rng.integers(len(self._pool))][:, x, y, z].clone()
        patch[0] = (patch[0].logit() * rng.uniform(0.92, 1.08) + rng.normal(0, 0.04)).sigmoid()
        return patch.flip(1) if rng.random() < 0.5 else patch

    def _block(self, rng: np.random.Generator) -> Tensor:
        """(3, x, y, z), nearly upright: the network's two inputs and the mandible's share."""
        person, traits = self._people[rng.integers(len(self._people))], Traits.random(rng)
        pose = Rotation.from_euler("xyz", rng.normal(0, [14, 6, 10]), degrees=True)
        if rng.random() < 0.15:
            pose = Rotation.random(rng=rng)
        axes = (pose * Rotation.from_rotvec(rng.normal(0, 5, 3), degrees=True)).as_matrix()
        step_mm = self._config["resample_resolution"][0]
        box = box_around(pose.apply(_place(person, rng)) @ axes, (BLOCK_VOXELS - 1) / 2 * step_mm)
        corners = np.array(list(product(*box.T))) @ axes.T

        spacing = _voxel_size(rng)
        factors = np.rint(spacing / 0.85).clip(1)
        scanned_box = box_around(np.array([corners.min(0), corners.max(0)]), spacing / 2)
        head = lay_head(person, traits, pose, scanned_box, spacing / factors, rng)
        ct = scan(head, factors, rng)
        hounsfield = resample_scan(ct if traits.has_flesh else immerse(ct), box, step_mm, axes)
        distance = resample_box(head.image(head.tissues.jaw_distance), box, step_mm, 20, axes)
        inputs = refiner_input(hounsfield, _rough_outline(distance, hounsfield, rng), self._config)
        share = torch.sigmoid(torch.from_numpy(sitk.GetArrayFromImage(distance).T) / -EDGE_SOFTNESS_MM)
        return torch.cat([inputs, share[None]])


def _place(person: Person, rng: np.random.Generator) -> Floats:
    region = rng.choice(list(REGION_CHANCES), p=list(REGION_CHANCES.values()))
    return np.asarray(rng.choice(person.surface[person.regions == region]) + rng.normal(0, 4, 3))


def _voxel_size(rng: np.random.Generator) -> Floats:
    pixel = rng.uniform(*[(0.5, 0.7), (0.7, 1.3), (1.3, 2.5)][rng.choice(3, p=[0.25, 0.67, 0.08])])
    thickness = rng.uniform(
        *[(0.5, 0.8), (0.8, 1.5), (1.5, 3.3), (3.3, 5.5)][rng.choice(4, p=[0.2, 0.28, 0.43, 0.09])]
    )
    return np.array([pixel, pixel, max(thickness, 0.8 * pixel)])


def _rough_outline(distance: sitk.Image, hounsfield: sitk.Image, rng: np.random.Generator) -> sitk.Image:
    """The truth rounded, shifted and dented, with tips lost and neighbouring bone taken in."""
    true, step = sitk.GetArrayFromImage(distance), np.array(distance.GetSpacing())

    def wobble(grain_mm: float) -> np.ndarray:
        return noise(torch.Size(true.shape), step, grain_mm, rng).numpy()

    rough = ndimage.shift(true, rng.normal(0, 0.8, 3) / step, order=1, mode="nearest")
    rough += rng.uniform(-2.0, 0.2) + rng.uniform(0.2, 0.9) * wobble(12)
    if rng.random() < 0.4:
        rough += 3 * (wobble(16) - 1).clip(0)
    if rng.random() < 0.6:
        dense = sitk.GetArrayViewFromImage(hounsfield) > rng.uniform(250, 900)
        rough -= dense * rng.uniform(2, 7) * (wobble(20) + 0.3).clip(0, 1)
    return image_like(distance, (ndimage.gaussian_filter(rough, 1.3 / step) < 0).astype(np.uint8))
