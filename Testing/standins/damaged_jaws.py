"""Breaks and wear, cut into a whole jaw. Each damage gives the depth, in mm, by which a place is lost."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.measure import marching_cubes
from trimesh import Trimesh

from inference_core.anatomy.template import ALONG_RAMUS, Region
from inference_core.osteometry import SIDES

STEP_MM = 1.0


def carve(jaw, damage):
    """A closed mesh of what is left of a whole jaw, in its anatomical frame."""
    vertices = np.asarray(jaw.aligned.vertices)
    origin = vertices.min(0) - 4
    shell = np.zeros(np.ceil((np.ptp(vertices, axis=0) + 8) / STEP_MM).astype(int), bool)
    shell[tuple(np.rint((jaw.aligned.subdivide().vertices - origin) / STEP_MM).astype(int).T)] = True
    indices = np.argwhere(ndimage.binary_dilation(ndimage.binary_fill_holes(shell), iterations=1))
    places = indices * STEP_MM + origin
    nearest = KDTree(vertices).query(places)[1]
    outside = ((places - vertices[nearest]) * jaw.aligned.vertex_normals[nearest]).sum(1)
    field = np.full(shell.shape, 2.0)
    field[tuple(indices.T)] = np.maximum(outside, damage(jaw, places)).clip(max=2)
    corners, faces, _, _ = marching_cubes(field, 0)
    return Trimesh(corners * STEP_MM + origin, faces, process=False)


def tip_lost(region, direction, depth):
    """A flat break. `direction` is given for the left side."""

    def damage(jaw, places):
        lost = np.full(len(places), -9.0)
        for side in SIDES.values():
            points, outward = jaw.points_of(region, side), np.multiply(direction, [side, 1, 1])
            beyond = places @ outward - (points @ outward).max() + depth
            lost = np.maximum(
                lost,
                np.minimum(beyond, 6 - KDTree(points).query(places, distance_upper_bound=15)[0].clip(max=15)),
            )
        return lost

    return damage


def condyles_cut(depth):
    return tip_lost(Region.CONDYLE, ALONG_RAMUS, depth)


def condyles_worn(depth):
    """A layer lost from the whole articular surface, poles included."""

    def damage(jaw, places):
        heads = [jaw.points_of(Region.CONDYLE, side) for side in SIDES.values()]
        caps = np.concatenate([head[head @ ALONG_RAMUS > (head @ ALONG_RAMUS).max() - 4] for head in heads])
        return depth - KDTree(caps).query(places, distance_upper_bound=15)[0].clip(max=15)

    return damage


def cut_away(*planes):
    """All that lies beyond every plane, each a point in the template and a normal."""

    def damage(jaw, places):
        beyond = [(places - jaw.fitted_near(point, 12).mean(0)) @ normal for point, normal in planes]
        return np.min(beyond, 0)

    return damage


def combined(*damages):
    return lambda jaw, places: np.max([damage(jaw, places) for damage in damages], 0)


def cracked_at_chin(jaw, places):
    return 1.0 - np.abs(places[:, 0])


def rough_break(jaw, places):
    rng = np.random.default_rng(len(jaw.regions))
    normal = rng.normal(size=3)
    return (places - rng.choice(jaw.aligned.vertices)) @ normal / np.linalg.norm(normal) + _roughness(places)


def rough_bite(jaw, places):
    rng = np.random.default_rng([1, len(jaw.regions)])
    return (
        rng.uniform(6, 22)
        - np.linalg.norm(places - rng.choice(jaw.aligned.vertices), axis=1)
        + _roughness(places)
    )


def _roughness(places):
    return np.sin(places @ [0.5, 0.3, 0.4]) * np.sin(places @ [-0.3, 0.6, 0.2])


LEFT_OF_MIDLINE = ((0, -46, -14), (1, 0, 0))
BEHIND_MOLARS = ((40, 2, -8), (0, 1, 0))
ABOVE_MID_RAMUS = ((46, 25, 14), (0, 0, 1))
LEFT_SIDE, RIGHT_SIDE = ((0, -46, -14), (9, 0, 0)), ((0, -46, -14), (-9, 0, 0))
DAMAGES = {
    "Both condyles cut by 5 mm": condyles_cut(5),
    "Both condyles worn by 5 mm": condyles_worn(5),
    "Both condyles cut by 10 mm": condyles_cut(10),
    "Both lateral poles chipped by 5 mm": tip_lost(Region.CONDYLE, (1, 0, 0), 5),
    "Both coronoids cut by 10 mm": tip_lost(Region.CORONOID, (0, 0, 1), 10),
    "Both angles chipped by 6 mm": tip_lost(Region.ANGLE, (0, 0.5, -0.866), 6),
    "One upper ramus gone": cut_away(ABOVE_MID_RAMUS, LEFT_SIDE),
    "Both upper rami gone": cut_away(ABOVE_MID_RAMUS),
    "Half a jaw": cut_away(LEFT_OF_MIDLINE),
    "Half a jaw with its chin": cut_away(((21, -33, -15), (1, 0, 0))),
    "In two pieces, 2 mm apart": cracked_at_chin,
    "One ramus alone": combined(cut_away(RIGHT_SIDE), cut_away((BEHIND_MOLARS[0], (0, -1, 0)))),
    "The body alone": cut_away(BEHIND_MOLARS),
    "A rough break, anywhere": rough_break,
    "A rough bite of 6 to 22 mm, anywhere": rough_bite,
}
