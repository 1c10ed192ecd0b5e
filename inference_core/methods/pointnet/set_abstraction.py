"""The hierarchy of PointNet++ (Qi et al. 2017): sample centres, group their neighbours, pool each group."""

import torch
from torch import Tensor, nn

from inference_core.methods.pointnet.layers import Pooling

CENTRES = (256, 64)


class SetAbstraction(nn.Module):
    def __init__(self, centres: int, neighbours: int, *widths: int) -> None:
        super().__init__()
        self.centres, self.neighbours = centres, neighbours
        self.pooling = Pooling(3 + widths[0], *widths[1:])

    def forward(self, points: Tensor) -> Tensor:
        """(clouds, points, 3 + features) to (clouds, centres, 3 + new features)."""
        cloud = torch.arange(len(points), device=points.device)[:, None]
        with torch.no_grad():
            places = points[..., :3]
            chosen = farthest_points(places, self.centres)
            distances = torch.cdist(places[cloud, chosen], places)
            nearest = distances.topk(self.neighbours, largest=False, sorted=False).indices
        centres, groups = points[cloud, chosen, :3], points[cloud[..., None], nearest]
        local = torch.cat([groups[..., :3] - centres[:, :, None], groups[..., 3:]], -1)
        return torch.cat([centres, self.pooling(local.flatten(0, 1)).unflatten(0, centres.shape[:2])], -1)


class Hierarchy(nn.Sequential):
    """(clouds, points, 3) to (clouds, 256). On a jaw the groups reach about 6 mm, then 17 mm."""

    def __init__(self, points: int) -> None:
        super().__init__(
            SetAbstraction(CENTRES[0], 2 * points // CENTRES[0], 0, 32, 32, 64),
            SetAbstraction(CENTRES[1], 16, 64, 64, 64, 128),
            Pooling(3 + 128, 128, 256),
        )


def farthest_points(places: Tensor, count: int) -> Tensor:
    """(clouds, count) indices, each of the point farthest from those before it."""
    cloud, axes = torch.arange(len(places), device=places.device), places.mT.contiguous()
    gaps = torch.full_like(axes[:, 0], torch.inf)
    chosen = [torch.zeros_like(cloud)]
    for _ in range(count - 1):
        gaps = gaps.minimum((axes - places[cloud, chosen[-1], :, None]).square().sum(1))
        chosen.append(gaps.max(1).indices)
    return torch.stack(chosen, 1)
