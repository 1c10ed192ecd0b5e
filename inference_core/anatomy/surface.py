"""The bone's outer surface, the same kind of mesh whatever it is made from."""

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike
from scipy import ndimage, sparse
from scipy.spatial import KDTree
from skimage.measure import marching_cubes
from trimesh import Trimesh, graph, smoothing

from inference_core.arrays import Flags, Floats, Integers
from inference_core.errors import InputError
from inference_core.formats.grids import bounds, for_interpolation, index_to_physical, resample_box

WRAP_VOXEL_MM = 1.0
WRAP_RADIUS_MM = 1.6  # bridges foramina, cracks and seams up to twice this width
SAMPLES_PER_MM2 = 12
MAX_SAMPLES = 4_000_000


def sample_surface(
    mesh: Trimesh, count: int, rng: np.random.Generator, faces: Flags | None = None
) -> tuple[Floats, Integers]:
    """Points spread by area over the chosen faces, and the face of each.

    Stratified, unlike trimesh's sampler: clouds of one jaw then differ less from each other.
    """
    cumulative = np.cumsum(mesh.area_faces if faces is None else mesh.area_faces * faces)
    strata = (np.arange(count) + rng.random(count)) / count
    chosen = np.searchsorted(cumulative, strata * cumulative[-1], side="right").clip(max=len(cumulative) - 1)
    weights = rng.dirichlet(np.ones(3), count)
    return np.einsum("nc,ncd->nd", weights, mesh.triangles[chosen]), chosen


def extreme(points: Floats, direction: ArrayLike) -> Floats:
    """The farthest point along `direction`, centred on a flat summit so that it does not jump about."""
    unit = np.asarray(direction) / np.linalg.norm(direction)
    depth = (points @ unit).max() - points @ unit
    weights = np.exp(-depth / 0.25)
    return np.asarray(np.average(points, 0, weights) + np.average(depth, 0, weights) * unit)


def mask_to_mesh(mask: sitk.Image) -> Trimesh:
    """The boundary of a non-empty 0/1 mask in physical space, without the steps of its slices."""
    cropped = for_interpolation(mask, 3)
    spacing = np.array(mask.GetSpacing())
    # The mask's own axes, so that the blur follows its slices; QR squares up a sheared grid.
    axes = np.linalg.qr(np.reshape(mask.GetDirection(), (3, 3)))[0]
    step = float(np.clip(spacing.min(), 0.6, 1.0))
    fine = resample_box(cropped, bounds(cropped, axes), step, 0, axes)
    occupancy = ndimage.gaussian_filter(sitk.GetArrayFromImage(fine).T, 0.35 * spacing.clip(1.5, 3) / step)
    if occupancy.max() <= 0.5:
        raise InputError("The mask holds only specks. Give a mask of the whole mandible.")
    indices, faces, _, _ = marching_cubes(np.pad(occupancy, 1), 0.5)
    return Trimesh(index_to_physical(fine, indices - 1), faces, process=False)


def outer_surfaces(mesh: Trimesh) -> list[Trimesh]:
    """Shrink-wrap each piece of a mesh, largest first.

    The wraps are closed, smooth and face outward, however the mesh was wound, seamed or hollowed.
    """
    count = int(np.clip(mesh.area * SAMPLES_PER_MM2, 1000, MAX_SAMPLES))
    samples, _ = sample_surface(mesh, count, np.random.default_rng(0))
    origin = samples.min(0) - 2 * WRAP_RADIUS_MM - WRAP_VOXEL_MM
    voxels = np.rint((samples - origin) / WRAP_VOXEL_MM).astype(int)
    sampled = np.zeros(voxels.max(0) + voxels.min(0) + 1, np.uint8)
    sampled[tuple(voxels.T)] = 1

    signed = sitk.SignedMaurerDistanceMap(sitk.GetImageFromArray(sampled), squaredDistance=False)
    distance = sitk.GetArrayViewFromImage(signed).clip(0) * WRAP_VOXEL_MM
    spaces, _ = ndimage.label(distance > WRAP_RADIUS_MM)
    distance[(spaces > 0) & (spaces != spaces[0, 0, 0])] = 0
    indices, faces, _, _ = marching_cubes(ndimage.gaussian_filter(distance, 0.7), WRAP_RADIUS_MM)
    tree = KDTree(samples, leafsize=48, compact_nodes=False, balanced_tree=False)  # quick to build
    nearest = tree.query(indices * WRAP_VOXEL_MM + origin)[1]
    wrap = smooth(Trimesh(samples[nearest], faces, process=False))

    piece_of_face = graph.connected_component_labels(wrap.edges, len(wrap.vertices))[faces[:, 0]]
    areas = np.bincount(piece_of_face, wrap.area_faces)
    return [submesh(wrap, piece_of_face == piece) for piece in np.argsort(-areas)]


def smooth(mesh: Trimesh, iterations: int = 20) -> Trimesh:
    """Taubin's filter, in place: it does not shrink the bone."""
    neighbours = mesh.edges_sparse.tocsr().astype(float)
    mean_of_neighbours = sparse.diags(1 / np.asarray(neighbours.sum(1)).ravel().clip(1)) @ neighbours
    smoothing.filter_taubin(mesh, 0.5, 0.53, iterations, mean_of_neighbours)
    return mesh


def submesh(mesh: Trimesh, faces: Flags) -> Trimesh:
    used, renumbered = np.unique(mesh.faces[faces], return_inverse=True)
    return Trimesh(mesh.vertices[used], renumbered.reshape(-1, 3), process=False)
