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
    active = gradients.any(1)
    points, gradients = points[active], gradients[active]
    fields = _spread(jaw, points, np.column_stack([gradients, _contributions(jaw, points, gradients, lead)]))
    fields[jaw.regions == Region.RIDGE] = 0
    # Summed before their size is taken: pulls that cancel within a patch do not move the estimate.
    magnitude, corners = np.linalg.norm(fields[:, :3], axis=1), jaw.surface.faces[:, 0]
    totals = np.bincount(jaw.regions[corners], magnitude[corners] * jaw.surface.area_faces, len(Region))
    shares = {region.name.lower(): float(totals[region] / totals.sum()) for region in REGIONS}
    return Saliency(_scaled(magnitude), _scaled(fields[:, 3]), shares)


def _contributions(jaw: Jaw, points: Floats, gradients: Floats, lead: float) -> Floats:
    """Each point's part of `lead`: its gradient times its offset from its counterpart on the mean shape.

    That shape is sized so that the model is undecided on it.
    """
    template, fitted = jaw.template.mesh, jaw.registration.fitted
    nearest = KDTree(fitted).query(points)[1]
    offsets, normals = points - fitted[nearest], template.vertex_normals[nearest]
    counterparts = template.vertices[nearest] + offsets - normals * (offsets * normals).sum(1)[:, None]
    own, mean = (gradients * points).sum(1), (gradients * counterparts).sum(1)
    return np.asarray(own - mean * (own.sum() - lead) / mean.sum())


def _spread(jaw: Jaw, points: Floats, values: Floats) -> Floats:
    """The smoothed density of each column of `values`, at each vertex."""
    # Winners crowd together: merging those within a millimetre keeps the list of pairs short.
    cells, cell_of_point = np.unique(np.rint(points), axis=0, return_inverse=True)
    totals = np.column_stack([np.bincount(cell_of_point.ravel(), column) for column in values.T])
    kernel = KDTree(jaw.aligned.vertices).sparse_distance_matrix(
        KDTree(cells), 3 * SMOOTHING_MM, output_type="coo_matrix"
    )
    kernel.data = np.exp(-0.5 * np.square(kernel.data / SMOOTHING_MM))
    return np.asarray(kernel @ totals)


def _scaled(values: Floats) -> Floats:
    return np.asarray((values / np.percentile(np.abs(values), TOP_PERCENTILE)).clip(-1, 1), np.float32)
