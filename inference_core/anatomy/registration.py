"""Find a surface's anatomical frame by fitting the template to it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from trimesh import Trimesh, registration, transform_points

from inference_core.anatomy.surface import sample_surface
from inference_core.anatomy.template import Region, Template
from inference_core.arrays import Flags, Floats

NORMAL_WEIGHT_MM = 4.0  # keeps the thin ramus's inner and outer walls from matching each other
AFFINE_STEPS = 10
BUMP_STIFFNESS = (60, 1.5)  # at the first step and the last


@dataclass(frozen=True)
class Fit:
    """How the template is deformed. The defaults suit a whole jaw."""

    reach_mm: float = np.inf  # a template vertex with no surface this near has no say
    outlier_mm: float = 8.0
    ridge_weight: float = 0.0
    affine_stiffness: float = 0.0
    supple_steps: int = 16


@dataclass(frozen=True)
class Registration:
    to_frame: Floats  # (4, 4), rigid: size carries most of the signal, so it is never scaled away
    stretched: Floats  # the template's vertices after an affine fit, in the frame
    fitted: Floats  # the same after a smooth deformation onto the surface


def register(surface: Trimesh, template: Template) -> Registration:
    points, faces = sample_surface(surface, 3000, np.random.default_rng(0))
    vertices = np.asarray(template.mesh.vertices)
    scale = centroid_size(points) / centroid_size(vertices)
    pose = _rough_pose(points[::15], vertices[template.sparse_vertices] * scale)
    normals = surface.face_normals[faces] @ pose[:3, :3].T
    stretched, fitted = deform(template, scale, transform_points(points, pose), normals, Fit())

    return settle(template, pose, stretched, fitted, template.regions != Region.RIDGE)


def settle(
    template: Template, pose: Floats, stretched: Floats, fitted: Floats, anchors: Flags
) -> Registration:
    """The frame in which the anchoring vertices lie closest to their places in the template."""
    vertices = template.mesh.vertices[anchors]
    correction = registration.procrustes(fitted[anchors], vertices, reflection=False, scale=False)[0]
    return Registration(
        correction @ pose, transform_points(stretched, correction), transform_points(fitted, correction)
    )


def centroid_size(points: Floats) -> float:
    """The RMS distance from the centroid."""
    return float(np.sqrt(points.var(0).sum()))


def _principal_axes(points: Floats) -> Floats:
    axes = np.linalg.eigh(np.cov(points.T))[1]
    return np.asarray(axes * np.sign(np.linalg.det(axes)))


def axis_matchings(points: Floats, target: Floats) -> Floats:
    """The 24 rotations that lay the principal axes of `points` on those of `target`."""
    turns = Rotation.create_group("O").as_matrix()
    return np.asarray(_principal_axes(target) @ turns @ _principal_axes(points).T)


def best_rotations(centred: Floats, matched: Floats) -> Floats:
    """From (points, 3) onto each of (starts, points, 3), both centred."""
    left, _, right = np.linalg.svd(matched.swapaxes(1, 2) @ centred)
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    return np.asarray(left @ right)


def _rough_pose(points: Floats, target: Floats) -> Floats:
    """Rigid ICP from all 24 ways of matching the principal axes at once; the closest fit wins."""
    tree = KDTree(target)
    centred = points - points.mean(0)
    rotations = axis_matchings(points, target)
    shifts = np.tile(target.mean(0), (len(rotations), 1, 1))
    for survivors in (24, 24, 24, 12, 12, 12, *[4] * 12, 1):
        distances, nearest = tree.query(centred @ rotations.swapaxes(1, 2) + shifts)
        matched = target[nearest[np.argsort(np.square(distances).mean(1))[:survivors]]]
        shifts = matched.mean(1, keepdims=True)
        rotations = best_rotations(centred, matched - shifts)
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotations[0], shifts[0, 0] - rotations[0] @ points.mean(0)
    return pose


def deform(
    template: Template, scale: float, points: Floats, normals: Floats, fit: Fit
) -> tuple[Floats, Floats]:
    """Two-way ICP: affine first, then ever more supple. Returns the template's vertices after each."""
    chosen = template.sparse_vertices
    basis, start = template.deformation_basis[chosen], template.mesh.vertices[chosen] * scale
    say = np.where(template.regions[chosen] == Region.RIDGE, fit.ridge_weight, 1)
    template_normals = template.mesh.vertex_normals[chosen] * NORMAL_WEIGHT_MM
    surface = KDTree(np.hstack([points, normals * NORMAL_WEIGHT_MM]))

    def step(moved: Floats, stiffness: float) -> Floats:
        oriented = np.hstack([moved, template_normals])
        to_surface, nearest_point = surface.query(oriented, distance_upper_bound=fit.reach_mm)
        present = np.flatnonzero(np.isfinite(to_surface))
        to_template, nearest_vertex = KDTree(oriented).query(surface.data)
        vertex = np.concatenate([present, nearest_vertex])
        goal = np.concatenate([points[nearest_point[present]], points]) - start[vertex]
        gaps = np.concatenate([to_surface[present], to_template])
        weight = say[vertex] / (1 + np.square(gaps / fit.outlier_mm))
        pull = np.column_stack([np.bincount(vertex, weight * axis, len(basis)) for axis in goal.T])
        prior = np.diag([0, *[fit.affine_stiffness] * 3, *[stiffness] * (basis.shape[1] - 4)])
        gram = (basis.T * np.bincount(vertex, weight, len(basis))) @ basis + prior
        return np.asarray(np.linalg.solve(gram, basis.T @ pull))

    moved, shapes = start, []
    for stage in ([1e9] * AFFINE_STEPS, np.geomspace(*BUMP_STIFFNESS, fit.supple_steps)):
        for stiffness in stage:
            coefficients = step(moved, stiffness)
            moved = start + basis @ coefficients
        shapes.append(template.mesh.vertices * scale + template.deformation_basis @ coefficients)
    return shapes[0], shapes[1]
