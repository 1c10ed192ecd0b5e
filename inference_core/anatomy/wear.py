"""Small losses at the landmarks, on which the template settles well enough to hide them.

The limits lie just beyond the range of the reference contours.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull
from trimesh.creation import icosphere

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.landmarks import TOWARDS_GNATHION, TOWARDS_GONION
from inference_core.anatomy.sections import narrowest_ramus
from inference_core.anatomy.template import ACROSS_RAMUS, ALONG_RAMUS, Region
from inference_core.arrays import Floats
from inference_core.osteometry import SIDES

MIN_CONDYLE_WIDTH_MM = 10.0
MIN_CONDYLE_HEIGHT_MM = 8.5  # above the notch
MIN_DOME_MM = 3.0  # how far the head rises above its poles
LOW_DOME_MM = 4.5  # worn too, if it is pitted, its fellow is worn, or both are flat
MAX_PIT_MM = 0.33
MAX_CORONOID_TIP_MM = 8.7  # from front to back, 2 mm below its top
MAX_RAMUS_ASYMMETRY_MM = 5.5
FLAT_WITHIN_MM = 0.4


class Flat(NamedTuple):
    """The face that a break leaves."""

    outward: tuple[float, ...]
    cosine: float  # of its largest tilt from that
    mm2: float  # its least area


FLAT_TOP = Flat(tuple(ALONG_RAMUS), 0.5, 85)
CHIPS = {
    Region.CONDYLE: Flat((1, 0, 0), 0.7, 85),
    Region.CORONOID: Flat((0, 0, 1), 0.8, 28),
    Region.ANGLE: Flat(tuple(TOWARDS_GONION), 0.9, 65),
    Region.CHIN: Flat(tuple(TOWARDS_GNATHION), 0.9, 160),
}
_DIRECTIONS = np.asarray(icosphere(4).vertices)


def is_stump(jaw: Jaw, side: float) -> bool:
    """A condyle that has lost its head."""
    condyle, coronoid = jaw.points_of(Region.CONDYLE, side), jaw.points_of(Region.CORONOID, side)
    if np.ptp(condyle[:, 0]) < MIN_CONDYLE_WIDTH_MM:
        return True
    if not len(coronoid):
        return False
    upper = np.concatenate([condyle, coronoid, jaw.points_of(Region.RAMUS, side)])
    strips = np.floor(upper @ ACROSS_RAMUS / 2)
    first, last = (np.floor(part.mean(0) @ ACROSS_RAMUS / 2) for part in (coronoid, condyle))
    outline = [
        (upper[strips == strip] @ ALONG_RAMUS).max() for strip in np.unique(strips) if first <= strip <= last
    ]
    return not outline or bool((condyle @ ALONG_RAMUS).max() - min(outline) < MIN_CONDYLE_HEIGHT_MM)


def worn_condyles(jaw: Jaw, present: Sequence[str]) -> set[str]:
    """Of the sides present. What has worn one condyle has often worn the other."""
    low = {side: dome for side in present if (dome := _dome_mm(jaw, SIDES[side])) < LOW_DOME_MM}
    is_worn = any(dome < MIN_DOME_MM or _pit_mm(jaw, SIDES[side]) > MAX_PIT_MM for side, dome in low.items())
    # One flat top is common in contours, which end at a slice.
    flat_tops = sum(_has_flat(*_faces(jaw, Region.CONDYLE, SIDES[side]), FLAT_TOP) for side in low)
    return set(low) if is_worn or flat_tops == 2 else set()


def narrowed_rami(jaw: Jaw, present: Sequence[str]) -> set[str]:
    """A bite out of one border shows against the other side."""
    breadths = {
        side: float(np.linalg.norm(np.subtract(*narrowest_ramus(jaw, SIDES[side])))) for side in present
    }
    return {side for side in present if breadths[side] < max(breadths.values()) - MAX_RAMUS_ASYMMETRY_MM}


def _pit_mm(jaw: Jaw, side: float) -> float:
    """How far the articular surface sinks below its convex hull."""
    faces, head = jaw.faces_of(Region.CONDYLE, side), jaw.points_of(Region.CONDYLE, side)
    centres, heights = jaw.aligned.triangles_center[faces], head @ ALONG_RAMUS
    is_top = (jaw.aligned.face_normals[faces] @ ALONG_RAMUS > 0.6) & (
        centres @ ALONG_RAMUS > heights.max() - 5
    )
    planes = ConvexHull(head).equations
    depths = -(centres[is_top] @ planes[:, :3].T + planes[:, 3]).max(1)
    return float(np.percentile(depths, 90)) if is_top.any() else np.inf


def _dome_mm(jaw: Jaw, side: float) -> float:
    """A whole head is widest well below its top; a worn one, at the worn surface."""
    centres, areas = _faces(jaw, Region.CONDYLE, side)
    heights = centres @ ALONG_RAMUS
    poles = [
        np.average(heights, weights=areas * np.exp((x - x.max()) / 0.7))
        for x in (centres[:, 0], -centres[:, 0])
    ]
    return float(heights.max() - np.mean(poles))


def is_chipped(jaw: Jaw, region: Region, side: float) -> bool:
    if region not in CHIPS:
        return False
    centres, areas = _faces(jaw, region, side)
    tip = centres[centres[:, 2] > centres[:, 2].max() - 2]
    is_blunt = region == Region.CORONOID and np.ptp(tip[:, 1]) > MAX_CORONOID_TIP_MM
    return bool(is_blunt) or _has_flat(centres, areas, CHIPS[region])


def _has_flat(centres: Floats, areas: Floats, flat: Flat) -> bool:
    heights = centres @ _DIRECTIONS[_DIRECTIONS @ flat.outward > flat.cosine].T
    return bool((areas @ (heights > heights.max(0) - FLAT_WITHIN_MM)).max() > flat.mm2)


def _faces(jaw: Jaw, region: Region, side: float) -> tuple[Floats, Floats]:
    """Centres, as if on the left side, and areas."""
    faces = jaw.faces_of(region, side)
    return jaw.aligned.triangles_center[faces] * [side, 1, 1], jaw.aligned.area_faces[faces]
