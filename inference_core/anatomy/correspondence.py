"""The same place on every jaw."""

import numpy as np
from scipy.spatial import KDTree

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.registration import NORMAL_WEIGHT_MM
from inference_core.anatomy.template import MIRROR
from inference_core.arrays import Floats, Integers


def counterparts(jaw: Jaw) -> Integers:
    """For each vertex of the template, the vertex of the jaw's surface that it has come to lie on."""
    surface = np.hstack([jaw.aligned.vertices, jaw.aligned.vertex_normals * NORMAL_WEIGHT_MM])
    fitted = np.hstack([jaw.registration.fitted, jaw.template.mesh.vertex_normals * NORMAL_WEIGHT_MM])
    return np.asarray(KDTree(surface).query(fitted)[1])


def on_surface(jaw: Jaw) -> Floats:
    """The template's vertices on the jaw itself: the smooth fit alone misses fine form."""
    fitted, normals = jaw.registration.fitted, jaw.template.mesh.vertex_normals
    heights = ((jaw.aligned.vertices[counterparts(jaw)] - fitted) * normals).sum(1, keepdims=True)
    return np.asarray(fitted + heights * normals)


def symmetric(vertices: Floats) -> Floats:
    """The mean of the two halves of a shape that has the template's vertices."""
    left, right = np.split(vertices, 2)
    half = (left + right * MIRROR) / 2
    return np.concatenate([half, half * MIRROR])
