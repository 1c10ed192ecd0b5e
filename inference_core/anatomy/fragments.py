"""Fit the template to a part of a jaw. What is missing must not pull the fit, nor be shrunk away."""

from itertools import combinations

import numpy as np
from scipy.spatial import KDTree
from trimesh import Trimesh, transform_points

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.registration import (
    NORMAL_WEIGHT_MM,
    axis_matchings,
    best_rotations,
    settle,
)
from inference_core.anatomy.surface import sample_surface
from inference_core.anatomy.template import Region, Template, load_template
from inference_core.arrays import Floats

# Where a jaw may have broken, as bearings from the midline: chin, canine, molars, ramus, beyond the end.
BREAKS_DEGREES = (-180, -85, -55, -25, 0, 25, 55, 85, 180)
AREA_RATIO = 1.6
SCALES = (0.8, 1.2)
CONTENDERS = 3
PRESENT_MM = 6.0
AFFINE_STIFFNESS = 3e4  # holds a small piece's proportions, yet yields to most of a jaw
BUMP_STIFFNESS = np.geomspace(60, 1.5, 12)
AFFINE_STEPS = 10


def align_fragment(surface: Trimesh) -> Jaw:
    template = load_template()
    points, faces = sample_surface(surface, 3000, np.random.default_rng(0))
    normals = surface.face_normals[faces]
    fits = []
    for pose, scale in _rough_poses(points[::20], normals[::20], surface.area, template):
        moved = transform_points(points, pose)
        stretched, fitted = _deform(template, scale, moved, normals @ pose[:3, :3].T)
        misfit = sum(
            KDTree(shape).query(moved)[0].clip(max=PRESENT_MM).mean() for shape in (stretched, fitted)
        )
        distances = KDTree(moved).query(fitted)[0]
        present = (distances < max(PRESENT_MM / 2, np.percentile(distances, 5))) & (
            template.regions != Region.RIDGE
        )
        fits.append((misfit, settle(template, pose, stretched, fitted, present)))
    return Jaw(surface, min(fits, key=lambda fit: fit[0])[1], template)


def _rough_poses(
    points: Floats, normals: Floats, area: float, template: Template
) -> list[tuple[Floats, float]]:
    """Poses and sizes, by one-way ICP from each stretch of the arch that has about this area."""
    chosen = template.sparse_vertices
    target = np.asarray(template.mesh.vertices[chosen])
    tree = KDTree(np.hstack([target, template.mesh.vertex_normals[chosen] * NORMAL_WEIGHT_MM]))
    bearing = np.degrees(np.arctan2(target[:, 0], 10 - target[:, 1]))
    arcs = [target[(first <= bearing) & (bearing <= last)] for first, last in combinations(BREAKS_DEGREES, 2)]
    mismatch = np.abs(np.log([len(arc) / len(target) * template.mesh.area / area for arc in arcs]))
    arcs = [
        arc for arc, off in zip(arcs, mismatch, strict=True) if off <= max(np.log(AREA_RATIO), mismatch.min())
    ]

    centred = points - points.mean(0)
    rotations = np.concatenate([axis_matchings(points, arc) for arc in arcs])
    shifts = np.repeat([[arc.mean(0)] for arc in arcs], 24, axis=0)
    shrink = np.ones((len(rotations), 1, 1))
    for step, survivors in enumerate((999, 999, 120, 60, 40, *[24] * 8, *[8] * 12, CONTENDERS)):
        turned = rotations.swapaxes(1, 2)
        oriented = np.concatenate(
            [shrink * centred @ turned + shifts, NORMAL_WEIGHT_MM * normals @ turned], 2
        )
        distances, nearest = tree.query(oriented, eps=1.0 if step < 4 else 0.0)
        matched = target[nearest[np.argsort((distances / shrink[:, 0]).mean(1))[:survivors]]]
        shifts = matched.mean(1, keepdims=True)
        rotations = best_rotations(centred, matched - shifts)
        along = ((matched - shifts) * (centred @ rotations.swapaxes(1, 2))).sum((1, 2), keepdims=True)
        shrink = (along / np.square(centred).sum()).clip(
            *(1 / np.array(SCALES[::-1]) if step > 4 else (1, 1))
        )
    poses = np.tile(np.eye(4), (len(rotations), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = rotations, (shifts / shrink)[:, 0] - rotations @ points.mean(0)
    return list(zip(poses, 1 / shrink.ravel(), strict=True))


def _deform(template: Template, scale: float, points: Floats, normals: Floats) -> tuple[Floats, Floats]:
    """Two-way ICP in which a template vertex with no surface near it has no say."""
    chosen = template.sparse_vertices
    basis, start = template.deformation_basis[chosen], template.mesh.vertices[chosen] * scale
    say = np.where(template.regions[chosen] == Region.RIDGE, 0.05, 1)
    template_normals = template.mesh.vertex_normals[chosen] * NORMAL_WEIGHT_MM
    surface = KDTree(np.hstack([points, normals * NORMAL_WEIGHT_MM]))

    def step(moved: Floats, stiffness: float) -> Floats:
        oriented = np.hstack([moved, template_normals])
        to_surface, nearest_point = surface.query(oriented, distance_upper_bound=PRESENT_MM)
        present = np.flatnonzero(np.isfinite(to_surface))
        to_template, nearest_vertex = KDTree(oriented).query(surface.data)
        vertex = np.concatenate([present, nearest_vertex])
        goal = np.concatenate([points[nearest_point[present]], points]) - start[vertex]
        weight = say[vertex] / (
            1 + np.square(np.concatenate([to_surface[present], to_template]) / PRESENT_MM)
        )
        pull = np.column_stack([np.bincount(vertex, weight * axis, len(basis)) for axis in goal.T])
        prior = np.diag([0, *[AFFINE_STIFFNESS] * 3, *[stiffness] * (basis.shape[1] - 4)])
        gram = (basis.T * np.bincount(vertex, weight, len(basis))) @ basis + prior
        return np.asarray(np.linalg.solve(gram, basis.T @ pull))

    moved, shapes = start, []
    for stage in ([1e9] * AFFINE_STEPS, BUMP_STIFFNESS):
        for stiffness in stage:
            coefficients = step(moved, stiffness)
            moved = start + basis @ coefficients
        shapes.append(template.mesh.vertices * scale + template.deformation_basis @ coefficients)
    return shapes[0], shapes[1]
