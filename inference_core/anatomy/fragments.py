"""Fit the template to a part of a jaw. What is missing must not pull the fit, nor be shrunk away."""

from itertools import combinations

import numpy as np
from scipy.spatial import KDTree
from trimesh import Trimesh, transform_points

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.registration import (
    NORMAL_WEIGHT_MM,
    Fit,
    axis_matchings,
    best_rotations,
    deform,
    settle,
)
from inference_core.anatomy.surface import sample_surface
from inference_core.anatomy.template import Region, Template, load_template
from inference_core.arrays import Floats

# Where a jaw may have broken, as bearings from the midline: chin, canine, molars, ramus, beyond the end.
BREAKS_DEGREES = (-180, -85, -55, -25, 0, 25, 55, 85, 180)
AREA_RATIO = 1.6
SCALES = (0.8, 1.2)
PRESENT_MM = 6.0
# The affine stiffness holds a small piece's proportions, yet yields to most of a jaw.
FIT = Fit(PRESENT_MM, outlier_mm=PRESENT_MM, ridge_weight=0.05, affine_stiffness=3e4, supple_steps=12)
SURVIVORS = (None, None, 120, 60, 40, *[24] * 8, *[8] * 12, 3)  # of the starts, after each step
ROUGH_STEPS = 4  # these match loosely and keep the size


def align_fragment(surface: Trimesh) -> Jaw:
    template = load_template()
    points, faces = sample_surface(surface, 3000, np.random.default_rng(0))
    normals = surface.face_normals[faces]
    is_stable, fits = template.regions != Region.RIDGE, []
    for pose, scale in _rough_poses(points[::20], normals[::20], surface.area, template):
        moved = transform_points(points, pose)
        stretched, fitted = deform(template, scale, moved, normals @ pose[:3, :3].T, FIT)
        misfit = sum(
            KDTree(shape).query(moved)[0].clip(max=PRESENT_MM).mean() for shape in (stretched, fitted)
        )
        gaps = KDTree(moved).query(fitted)[0]
        is_near = gaps < max(PRESENT_MM / 2, np.percentile(gaps, 5))
        fits.append((misfit, settle(template, pose, stretched, fitted, is_near & is_stable)))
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
    for step, survivors in enumerate(SURVIVORS):
        turned = rotations.swapaxes(1, 2)
        oriented = np.concatenate(
            [shrink * centred @ turned + shifts, NORMAL_WEIGHT_MM * normals @ turned], 2
        )
        distances, nearest = tree.query(oriented, eps=1.0 if step < ROUGH_STEPS else 0.0)
        matched = target[nearest[np.argsort((distances / shrink[:, 0]).mean(1))[:survivors]]]
        shifts = matched.mean(1, keepdims=True)
        rotations = best_rotations(centred, matched - shifts)
        along = ((matched - shifts) * (centred @ rotations.swapaxes(1, 2))).sum((1, 2), keepdims=True)
        smallest, largest = SCALES if step > ROUGH_STEPS else (1, 1)
        shrink = (along / np.square(centred).sum()).clip(1 / largest, 1 / smallest)
    poses = np.tile(np.eye(4), (len(rotations), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = rotations, (shifts / shrink)[:, 0] - rotations @ points.mean(0)
    return list(zip(poses, 1 / shrink.ravel(), strict=True))
