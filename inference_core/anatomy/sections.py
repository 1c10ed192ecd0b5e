"""Caliper measurements across the bone: of the chin, the body and the ramus."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.surface import extreme
from inference_core.anatomy.template import ACROSS_RAMUS, ALONG_RAMUS, Region
from inference_core.arrays import Floats

# Places in the template's left half, each with the direction in which the arch runs there.
SYMPHYSIS = ((0, -46, -14), (1, 0, 0))
MENTAL_FORAMEN = ((21, -33, -15), (0.58, 0.81, 0))  # its usual place: CT seldom shows the foramen itself
HALF_SLAB_MM = 1.0
SECTION_REACH_MM = 22.0
NECK_BELOW_TOP_MM = 7.0
MAX_NECK_MM = 7.0
RAMUS_LEVELS_MM = (4, 26)  # along the template's ramus: from the molars to below the notch


@dataclass(frozen=True)
class Section:
    points: Floats
    across: Floats  # level and outward, in the section's plane

    @property
    def ends(self) -> tuple[Floats, Floats]:
        """The lowest point and the crest."""
        return extreme(self.points, [0, 0, -1]), extreme(self.points, [0, 0, 1])

    @property
    def thickest(self) -> tuple[Floats, Floats]:
        """Where caliper jaws, parallel to the section's long axis, touch its lower 20 mm: outer, inner."""
        base, crest = self.ends
        axis = (crest - base) / np.linalg.norm(crest - base)
        square = self.across - (self.across @ axis) * axis
        square /= np.linalg.norm(square)
        lower = self.points[(self.points - base) @ axis < 20]
        outer = extreme(lower, square)
        return outer, outer - np.ptp(lower @ square) * square

    @property
    def ends_in_a_tooth(self) -> bool:
        """An incisor's neck is thinner than the bone that holds it."""
        depth = self.points[:, 2].max() - self.points[:, 2]
        neck = self.points[np.abs(depth - NECK_BELOW_TOP_MM) < 1]
        return bool(len(neck) and np.ptp(neck @ self.across) < MAX_NECK_MM)


def section(jaw: Jaw, where: tuple[tuple[float, ...], ...], side: float = 1.0) -> Section:
    place, along = np.multiply(where, [side, 1, 1])
    vertices = np.asarray(jaw.aligned.vertices)
    offsets = vertices - jaw.fitted_near(place, 9).mean(0)
    across = side * np.cross(along, [0, 0, 1])
    inside = (np.abs(offsets @ along) < HALF_SLAB_MM) & (np.abs(offsets @ across) < SECTION_REACH_MM)
    return Section(vertices[inside], across)


def narrowest_ramus(jaw: Jaw, side: float) -> tuple[Floats, Floats]:
    """The closest pair of points on the ramus's front and back borders."""
    vertices = np.asarray(jaw.aligned.vertices)
    template = np.asarray(jaw.template.mesh.vertices)
    is_ramus = jaw.template.vertices_of(Region.RAMUS, side)
    trend = np.polyfit(template[is_ramus] @ ALONG_RAMUS, jaw.registration.fitted[is_ramus] @ ALONG_RAMUS, 1)
    low, high = np.polyval(trend, RAMUS_LEVELS_MM)
    ramus = vertices[vertices[:, 0] * side > 0]
    slabs = [ramus[np.abs(ramus @ ALONG_RAMUS - level) < HALF_SLAB_MM] for level in np.arange(low, high)]
    front, back = (
        np.array([extreme(slab, sign * ACROSS_RAMUS) for slab in slabs if len(slab)]) for sign in (-1, 1)
    )
    first, second = np.unravel_index(cdist(front, back).argmin(), (len(front), len(back)))
    return front[first], back[second]
