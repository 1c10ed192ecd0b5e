"""Rebuild `pretrained/template.safetensors`: the symmetric mean of one mask from each person."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from skimage.measure import marching_cubes
from trimesh import Trimesh, transform_points

from inference_core.anatomy.correspondence import symmetric
from inference_core.anatomy.registration import register
from inference_core.anatomy.surface import mask_to_mesh, outer_surfaces, sample_surface, smooth
from inference_core.anatomy.template import MIRROR, TEMPLATE_FILE, Region, Template
from inference_core.arrays import Floats, Integers
from inference_core.formats.model_files import ModelFile, write_model_file
from tools.reference_data import whole_masks

PITCH_MM = 2.0
ROUNDS = 3


def symmetric_mesh(jaws: list[Trimesh]) -> Trimesh:
    """The surface around the voxels that lie inside half of the jaws and their mirror images."""
    half_size = np.array([79.5, 80, 80])
    occupancy = np.zeros((160, 161, 161))
    for jaw in jaws:
        points, _ = sample_surface(jaw, 400_000, np.random.default_rng(0))
        shell = np.zeros(occupancy.shape, bool)
        shell[tuple(np.rint(points + half_size).astype(int).T)] = True
        occupancy += ndimage.binary_fill_holes(shell) / len(jaws)
    occupancy = ndimage.gaussian_filter(occupancy + occupancy[::-1], 1.0) / 2
    coarse = (occupancy[::2, ::2, ::2] + occupancy[1::2, ::2, ::2]) / 2
    indices, faces, _, _ = marching_cubes(coarse, 0.5)
    vertices = indices * PITCH_MM + [0.5, 0, 0] - half_size
    left = np.flatnonzero(vertices[:, 0] > 0)
    order = np.concatenate([left, KDTree(vertices).query(vertices[left] * MIRROR)[1]])
    return Trimesh(vertices[order], np.argsort(order)[faces[:, ::-1]], process=False)


def rest_on_table(mesh: Trimesh) -> Trimesh:
    """Pitch a symmetric jaw onto the largest face under its convex hull, and centre it."""
    hull = mesh.convex_hull
    down = hull.face_normals[np.argmax(hull.area_faces * (hull.face_normals[:, 2] < -0.7))]
    vertices = Rotation.from_euler("x", -np.arctan2(down[1], -down[2])).apply(np.array(mesh.vertices))
    return Trimesh(vertices - vertices.mean(0), mesh.faces, process=False)


def mark_regions(vertices: Floats) -> Integers:
    """By position in the side view: millimetres behind the chin and above the table."""
    back, up = (vertices[:, 1:] - vertices[:, 1:].min(0)).T
    regions = np.full(len(vertices), Region.BODY, np.uint8)
    regions[back < 14] = Region.CHIN
    regions[back > 62] = Region.RAMUS
    regions[np.hypot(back - 80, up - 4) < 18] = Region.ANGLE
    regions[(back < 86) & (up > 47)] = Region.CORONOID
    regions[(back > 92) & (back + up > 144)] = Region.CONDYLE
    regions[(back < 65) & (up < 37) & (up > np.interp(back, [0, 40], [16, 12]))] = Region.RIDGE
    return regions


def mean_shape(jaws: list[Trimesh], template: Template) -> Trimesh:
    """Move each template vertex to the mean of its places on the jaws."""
    places = []
    for jaw in jaws:
        fit = register(jaw, template)
        aligned = transform_points(jaw.vertices, fit.to_frame)
        places.append(aligned[KDTree(aligned).query(fit.fitted)[1]])
    mean = smooth(Trimesh(np.mean(places, 0), template.mesh.faces, process=False), 6)
    return Trimesh(symmetric(mean.vertices), mean.faces, process=False)


def unmarked(mesh: Trimesh) -> Template:
    return Template(mesh, np.zeros(len(mesh.vertices), np.uint8))


def main() -> None:
    masks = whole_masks().drop_duplicates("person")
    jaws = [outer_surfaces(mask_to_mesh(sitk.ReadImage(file) > 0))[0] for file in masks.file]
    # The patients lay on their backs, so their centred jaws overlap enough to start from.
    mesh = symmetric_mesh([jaw.copy().apply_translation(-jaw.centroid) for jaw in jaws])
    for _ in range(ROUNDS):
        mesh = mean_shape(jaws, unmarked(symmetric_mesh([mean_shape(jaws, unmarked(mesh))])))
        mesh = rest_on_table(mesh)
    arrays = {
        "vertices": mesh.vertices.astype(np.float32),
        "faces": mesh.faces.astype(np.int32),
        "regions": mark_regions(mesh.vertices),
    }
    write_model_file(ModelFile("template", {"people": len(jaws)}, arrays), TEMPLATE_FILE)


if __name__ == "__main__":
    main()
