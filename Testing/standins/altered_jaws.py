"""One bone as another file, tool or age would give it. Each alteration takes a `Jaw` and returns a mesh."""

from functools import cache

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from trimesh import Trimesh, transform_points

from inference_core.anatomy.preparation import remains_from_mask
from inference_core.anatomy.sections import SYMPHYSIS, section
from inference_core.anatomy.surface import mask_to_mesh, smooth
from inference_core.anatomy.template import MIRROR, Region

LOWEST_BODY_MM = 10.0
CROWN_MM = 9.0


def moved(mesh, rng):
    return Trimesh(
        Rotation.random(rng=rng).apply(np.array(mesh.vertices)) + rng.uniform(-900, 900, 3), mesh.faces
    )


def mirrored(mesh, rng):
    return Trimesh(mesh.vertices * MIRROR, mesh.faces[:, ::-1])


def reordered(mesh, rng):
    order = rng.permutation(len(mesh.vertices))
    return Trimesh(mesh.vertices[order], rng.permutation(np.argsort(order)[mesh.faces]), process=False)


def rewound(mesh, rng):
    return Trimesh(mesh.vertices, rng.permuted(mesh.faces, axis=1), process=False)


def in_metres(mesh, rng):
    return Trimesh(mesh.vertices / 1000, mesh.faces, process=False)


def remeshed(jaw, faces):
    mesh = jaw.surface
    while len(mesh.faces) < faces:
        mesh = mesh.subdivide_loop(1) if len(mesh.faces) < 100_000 else mesh.subdivide()
    return mesh.simplify_quadric_decimation(face_count=faces) if faces < len(jaw.surface.faces) else mesh


def thickened(jaw, mm):
    return Trimesh(jaw.surface.vertices + mm * jaw.surface.vertex_normals, jaw.surface.faces)


def with_inner_walls(jaw):
    """The marrow's surface, as a threshold leaves it: 1.5 mm inside, wherever there is room."""
    places = jaw.surface.vertices - 1.5 * jaw.surface.vertex_normals
    has_room = KDTree(jaw.surface.vertices).query(places)[0] > 1.3
    return jaw.surface + Trimesh(places, jaw.surface.faces[has_room[jaw.surface.faces].all(1), ::-1])


def resorbed(jaw, mm):
    """The crest sinks by `mm`, or until 10 mm of the body is left, and by less towards the ramus."""
    vertices = np.array(jaw.aligned.vertices)
    body = np.flatnonzero(np.isin(jaw.regions, (Region.RIDGE, Region.BODY, Region.CHIN)))
    cells, heights = tuple((vertices[body, :2] - vertices[:, :2].min(0)).astype(int).T), vertices[body, 2]
    lowest, highest = np.full((200, 200), np.inf), np.full((200, 200), -np.inf)
    np.minimum.at(lowest, cells, heights)
    np.maximum.at(highest, cells, heights)
    base, crest = ndimage.minimum_filter(lowest, 21)[cells], ndimage.maximum_filter(highest, 9)[cells]
    fade = ((vertices[body, 1].max() - 4 - vertices[body, 1]) / 15).clip(0, 1)
    vertices[body, 2] = np.minimum(heights, np.maximum(crest - mm * fade, base + LOWEST_BODY_MM))
    sunk = vertices[:, 2] < jaw.aligned.vertices[:, 2]
    vertices[sunk] = smooth(Trimesh(vertices.copy(), jaw.surface.faces, process=False)).vertices[sunk]
    return Trimesh(vertices, jaw.surface.faces)


def with_teeth(jaw, label_map):
    """The real lower teeth of the dental label map, stretched to this jaw and stood in its crest."""
    donor, teeth = _donor(label_map)

    def affine(points):
        return np.column_stack([points, np.ones(len(points))])

    stretch = np.linalg.lstsq(affine(donor.registration.stretched), jaw.registration.stretched)[0]
    vertices = affine(transform_points(teeth.vertices, donor.registration.to_frame)) @ stretch
    incisal_edge = vertices[np.abs(vertices[:, 0]) < 5, 2].max()
    vertices[:, 2] += section(jaw, SYMPHYSIS).ends[1][2] + CROWN_MM - incisal_edge
    base = KDTree(jaw.aligned.vertices[:, :2]).query(vertices[:, :2], 60)[1]
    vertices[:, 2] = np.maximum(
        vertices[:, 2], jaw.aligned.vertices[base, 2].min(1) + 4
    )  # no root pierces it
    return jaw.aligned + Trimesh(vertices, teeth.faces)


@cache
def _donor(label_map):
    labels = sitk.ReadImage(label_map)
    return remains_from_mask(labels == 2).whole_jaw, mask_to_mesh(labels == 4)
