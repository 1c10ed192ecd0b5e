"""From gradients at sampled points to a map on the surface."""

import numpy as np
from scipy.spatial import KDTree

from inference_core.arrays import Floats

SMOOTHING_MM = 3.0
TOP_PERCENTILE = 99


def saliency_map(vertices: Floats, points: Floats, gradients: Floats) -> Floats:
    """The smoothed density of gradient magnitude at each vertex, from 0 to 1.

    Only the points that win the max pool have a gradient, so a cloud marks a few hundred places.
    """
    magnitudes = np.linalg.norm(gradients, axis=1)
    active = magnitudes > 0
    # Winners crowd together: merging those within a millimetre keeps the list of pairs short.
    cells, cell_of_point = np.unique(np.rint(points[active]), axis=0, return_inverse=True)
    totals = np.bincount(cell_of_point.ravel(), magnitudes[active])
    pairs = KDTree(vertices).sparse_distance_matrix(KDTree(cells), 3 * SMOOTHING_MM, output_type="ndarray")
    shares = totals[pairs["j"]] * np.exp(-0.5 * np.square(pairs["v"] / SMOOTHING_MM))
    density = np.bincount(pairs["i"], shares, len(vertices))
    return np.asarray((density / np.percentile(density, TOP_PERCENTILE)).clip(0, 1), np.float32)
