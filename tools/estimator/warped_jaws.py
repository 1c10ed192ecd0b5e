"""Label-free training pairs: a cloud from a randomly warped jaw, and a code for that jaw's shape."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np
import torch
from torch import Tensor

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.landmarks import find_landmarks
from inference_core.anatomy.surface import sample_surface
from inference_core.anatomy.template import MIRROR, Region
from inference_core.methods.pointnet.encoder import EMBEDDING_SIZE
from inference_core.osteometry import ENDS, SIDES

POOL = 32_768
WAVES = 10
WAVE_BANDS = ((28.0, 0.6), (9.0, 0.3))  # reach and height in mm: the jaw's proportions, then local form
DISTANCES = (
    "bicondylar_breadth",
    "bigonial_breadth",
    "ramus_height",
    "coronoid_height",
    "condyle_chin_length",
)
THICKNESS_MM = (-0.9, 0.6)  # the contours are generous, so users' surfaces are more often thinner


class WarpedJaws:
    """The code is a fixed random projection of dense shape and five distances, weighted equally.

    A fixed projection, where a decoder would be learned, leaves the embedding no free directions in
    which to keep contour thickness or sampling noise.
    """

    def __init__(self, jaws: Sequence[Jaw], seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.random = torch.Generator().manual_seed(seed)
        pools = []
        for jaw in jaws:
            points, faces = sample_surface(jaw.aligned, POOL, rng, jaw.stable_faces)
            pools.append(np.hstack([points, jaw.aligned.face_normals[faces]]))
        self.pools = torch.tensor(np.array(pools)).float()

        regions = jaws[0].template.regions
        left = np.flatnonzero(regions[: len(regions) // 2] != Region.RIDGE)[::12]
        paired = np.concatenate([left, left + len(regions) // 2])
        self.ends = [end.format(side) for name in DISTANCES for side in SIDES for end in ENDS[name]]
        anchors = [
            [*itemgetter(*self.ends)(find_landmarks(jaw)), *jaw.registration.fitted[paired]] for jaw in jaws
        ]
        self.anchors = torch.tensor(np.array(anchors)).float()

        parts = self._describe(self._warp(self.anchors.repeat(1 + 1000 // len(jaws), 1, 1)))
        weights = torch.cat([part.var(0).sum().rsqrt().expand(part.shape[1]) for part in parts])
        self.mean = torch.cat(parts, 1).mean(0)
        self.projection = self._normal(len(weights), EMBEDDING_SIZE) * weights[:, None] / 2**0.5

    def draw(self, count: int, points: int) -> tuple[Tensor, Tensor]:
        """Clouds (count, points, 3) and their codes (count, 256), which have about unit variance."""
        jaw = torch.randint(len(self.pools), (count,), generator=self.random)
        stride = POOL // points
        chosen = torch.arange(points) * stride + torch.randint(stride, (count, points), generator=self.random)
        surface, normals = self.pools[jaw[:, None], chosen].split(3, -1)
        thickness = torch.empty(count, 1, 1).uniform_(*THICKNESS_MM, generator=self.random)
        warped = self._warp(torch.cat([surface + thickness * normals, self.anchors[jaw]], 1))
        codes = (torch.cat(self._describe(warped[:, points:]), 1) - self.mean) @ self.projection

        turn = self._normal(count, 3, 3) * np.radians(0.4)
        clouds = warped[:, :points] @ (torch.eye(3) + turn - turn.mT) + 0.25 * self._normal(count, 1, 3)
        clouds[::2] *= torch.tensor(MIRROR).float()
        return clouds, codes

    def _normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.random)

    def _warp(self, points: Tensor) -> Tensor:
        """Smooth waves alike on both sides, then a change of size and proportions."""
        count = len(points)
        folded = torch.cat([points[..., :1].abs(), points[..., 1:]], -1)
        reach, height = torch.tensor(WAVE_BANDS).repeat(WAVES, 1).T
        waves = (
            folded @ (self._normal(count, 3, len(reach)) / reach) + 10 * self._normal(count, 1, len(reach))
        ).sin()
        shift = waves @ (height[:, None] * self._normal(count, len(reach), 3))
        shift[..., 0] *= points[..., 0] / 45
        shift -= shift[:, -self.anchors.shape[1] :].mean(1, keepdim=True)
        stretch = 0.06 * self._normal(count, 1, 1) + 0.025 * self._normal(count, 1, 3) - 0.03
        return points.add(shift) * stretch.exp()

    def _describe(self, anchors: Tensor) -> tuple[Tensor, Tensor]:
        ends, dense = anchors.tensor_split([len(self.ends)], 1)
        left, right = dense.chunk(2, 1)
        distances = (ends[:, ::2] - ends[:, 1::2]).norm(dim=-1).unflatten(1, (-1, len(SIDES))).mean(-1)
        return (left + right * torch.tensor(MIRROR).float()).flatten(1), distances
