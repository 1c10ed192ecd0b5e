"""From gradients at sampled points to maps on the surface."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.template import Region
from inference_core.arrays import Floats

SMOOTHING_MM = 3.0
TOP_PERCENTILE = 99
REGIONS = (Region.CHIN, Region.BODY, Region.ANGLE, Region.RAMUS, Region.CORONOID, Region.CONDYLE)


@dataclass(frozen=True)
class Saliency:
    """The maps hold one value for each vertex of the jaw's surface."""

    magnitude: Floats  # 0 to 1: how much a change of shape there would move the estimate
    signed: Floats  # -1 (male) to 1 (female): for which sex the shape there speaks
    by_region: dict[str, float]  # shares of the magnitude


def find_saliency(jaw: Jaw, points: Floats, gradients: Floats, lead: float) -> Saliency:
    """`lead` is how far the score lies above the midpoint between the sexes.

    Only the points that win the max pool have a gradient, so a cloud marks a few hundred places.
    """
    magnitudes = np.linalg.norm(gradients, axis=1)
    active = magnitudes > 0
    points, gradients, magnitudes = points[active], gradients[active], magnitudes[active]
    stable = np.flatnonzero(jaw.template.regions != Region.RIDGE)
    nearest = stable[KDTree(jaw.registration.fitted[stable]).query(points)[1]]
    totals = np.bincount(jaw.template.regions[nearest], magnitudes, len(Region))

    # Each point's counterpart on the mean shape, which is then sized so that the model is undecided on it.
    offsets, normals = points - jaw.registration.fitted[nearest], jaw.template.mesh.vertex_normals[nearest]
    counterparts = (
        jaw.template.mesh.vertices[nearest] + offsets - normals * (offsets * normals).sum(1)[:, None]
    )
    own, mean = (gradients * points).sum(1), (gradients * counterparts).sum(1)
    contributions = own - mean * (own.sum() - lead) / mean.sum()

    magnitude, signed = _spread(jaw, points, magnitudes, contributions)
    return Saliency(
        magnitude, signed, {region.name.lower(): float(totals[region] / totals.sum()) for region in REGIONS}
    )


def _spread(jaw: Jaw, points: Floats, *values: Floats) -> list[Floats]:
    """The smoothed density of each, scaled to at most 1 in size, and 0 on the ridge."""
    # Winners crowd together: merging those within a millimetre keeps the list of pairs short.
    cells, cell_of_point = np.unique(np.rint(points), axis=0, return_inverse=True)
    vertices = KDTree(jaw.aligned.vertices)
    pairs = vertices.sparse_distance_matrix(KDTree(cells), 3 * SMOOTHING_MM, output_type="ndarray")
    kernel = np.exp(-0.5 * np.square(pairs["v"] / SMOOTHING_MM))
    maps = []
    for value in values:
        density = np.bincount(
            pairs["i"], np.bincount(cell_of_point.ravel(), value)[pairs["j"]] * kernel, vertices.n
        )
        scaled = density / np.percentile(np.abs(density), TOP_PERCENTILE)
        maps.append(np.where(jaw.regions == Region.RIDGE, 0, scaled.clip(-1, 1)).astype(np.float32))
    return maps
