"""What of a mandible a surface holds: a whole jaw, pieces with some intact parts, or nothing to measure."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from trimesh import Trimesh

from inference_core.anatomy.completeness import Piece, has_whole_shape, intact_parts, is_mandibular
from inference_core.anatomy.fragments import align_fragment
from inference_core.anatomy.jaw import Jaw, align_jaw
from inference_core.anatomy.shells import find_shells
from inference_core.anatomy.template import Region
from inference_core.errors import InputError
from inference_core.osteometry import PARTS, SIDES

SPECK_MM2 = 100.0
MIN_PIECE_MM2 = 2200.0  # a small ramus; the mean jaw has 18,000
MAX_PIECES = 6
MIN_PARTS = 3  # a rib or a muscle can pass for one or two
MAX_JAW_MM2 = 40_000.0
MAX_PATCH_MM2 = 30.0  # at a landmark
EXPLAINED_PERCENT = 96  # of a fragment: its broken faces are not in the template
TOO_MUCH_BONE = (
    "The object is far larger than a mandible, as is a cranium, or a skull with its jaw attached. "
    "Give the mandible alone; if it is that already, check its spacing or --units."
)
TOO_LITTLE_BONE = (
    "The object is a small fragment, or no mandible. The least that can be measured is a ramus with its "
    "angle and one process, or both sides of the body with the chin."
)
NOT_A_MANDIBLE = (
    "The shape is not that of a human mandible, or of a part of one: it is another object, or has other "
    "bone attached. Give the mandible alone."
)
ODD_SHAPE = "The bone does not quite have the shape of a whole mandible. Check its surface."
AMONG_OTHERS = "The input holds more than one mandible, or other large objects. Give one mandible alone."


@dataclass(frozen=True)
class Remains:
    pieces: tuple[Piece, ...]  # largest first
    has_whole_shape: bool
    notes: tuple[str, ...]

    @property
    def damaged(self) -> tuple[str, ...]:
        return tuple(part for part in PARTS if not any(part in piece.intact for piece in self.pieces))

    @property
    def whole_jaw(self) -> Jaw | None:
        return self.pieces[0].jaw if self.has_whole_shape and not self.damaged else None


def find_remains(mesh: Trimesh) -> Remains:
    """`mesh` is in millimetres."""
    shells = find_shells(mesh)
    largest = shells.surfaces[0]
    if largest.area > MAX_JAW_MM2:
        raise InputError(TOO_MUCH_BONE)
    if largest.area < MIN_PIECE_MM2:
        raise InputError(TOO_LITTLE_BONE)
    jaws = [align_jaw(largest)]
    if not (is_whole := has_whole_shape(jaws[0])):
        large = [surface for surface in shells.surfaces if surface.area >= MIN_PIECE_MM2]
        if len(large) > MAX_PIECES:
            raise InputError(AMONG_OTHERS)
        jaws = [jaw for jaw in map(align_fragment, large) if is_mandibular(jaw, EXPLAINED_PERCENT)]
    found = (Piece(jaw, intact_parts(jaw) - _patched(jaw, shells.patches)) for jaw in jaws)
    pieces = [piece for piece in found if len(piece.intact) >= MIN_PARTS]
    if not pieces:
        raise InputError(TOO_LITTLE_BONE if jaws else NOT_A_MANDIBLE)

    used = [piece.jaw.surface for piece in pieces]
    loose = [s.area for s in shells.surfaces if s.area > SPECK_MM2 and not any(s is other for other in used)]
    is_doubled = max(Counter(part for piece in pieces for part in piece.intact).values()) > 1
    if is_doubled or (is_whole and sum(loose) > largest.area / 2):
        raise InputError(AMONG_OTHERS)
    notes = []
    if len(pieces) > 1:
        notes.append(f"The jaw is in {len(pieces)} pieces. Each was measured alone.")
    elif not is_whole and len(pieces[0].intact) == len(PARTS):
        notes.append(ODD_SHAPE)
    if loose:
        notes.append(f"{len(loose)} loose piece(s), {sum(loose) / 100:.0f} cm² in all, were left out.")
    return Remains(tuple(pieces), is_whole, tuple(notes))


def _patched(jaw: Jaw, patches: Trimesh | None) -> set[str]:
    """The tips where the mesh had a hole."""
    if patches is None:
        return set()
    distance, vertex = KDTree(jaw.surface.vertices).query(patches.triangles_center)
    areas = patches.area_faces * (distance < 2)
    return {
        region.part(side)
        for region in (Region.CONDYLE, Region.CORONOID, Region.ANGLE, Region.CHIN)
        for side, sign in SIDES.items()
        if np.sum(areas[jaw.vertices_of(region, sign)[vertex]]) > MAX_PATCH_MM2
    }
