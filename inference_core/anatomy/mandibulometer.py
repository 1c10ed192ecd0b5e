"""A virtual mandibulometer: the jaw rests on a table, and a hinged board is laid against both rami."""

from dataclasses import dataclass

import numpy as np

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.template import Region
from inference_core.arrays import Floats
from inference_core.osteometry import SIDES

SECOND_MOLAR = (36, -6, -15)  # below it, in the template
MID_RAMUS = (48, 33, 10)
GIVE_MM = 0.25  # a plane sinks this far into single bumps, such as the steps of slices


@dataclass(frozen=True)
class Mandibulometer:
    """In the side view (y, z) of the anatomical frame. Each plane touches both sides of the jaw."""

    hinge: Floats
    along_table: Floats  # unit vectors from the hinge: towards the chin
    along_board: Floats  # towards the condyles

    @property
    def degrees(self) -> float:
        return float(np.degrees(np.arccos(self.along_table @ self.along_board)))

    def reach(self, points: Floats, direction: Floats) -> float:
        """How far from the hinge a sliding stop meets the points."""
        return float(((points[:, 1:] - self.hinge) @ direction).max())


def set_up(jaw: Jaw) -> Mandibulometer:
    """A jaw that rocks is pressed down at the second molars."""
    down, depth = _touching_plane(jaw, (Region.CHIN, Region.BODY, Region.ANGLE), SECOND_MOLAR, -90)
    back, distance = _touching_plane(jaw, (Region.ANGLE, Region.RAMUS, Region.CONDYLE), MID_RAMUS, -30)
    hinge = np.linalg.solve([down, back], [depth, distance])
    return Mandibulometer(hinge, np.array([down[1], -down[0]]), np.array([-back[1], back[0]]))


def _touching_plane(
    jaw: Jaw, regions: tuple[Region, ...], pressed: tuple[int, int, int], degrees: float
) -> tuple[Floats, float]:
    """Outward normal and offset of the touching plane that comes closest to the pressed place."""
    angles = np.radians(degrees + np.arange(-30, 30, 0.2))
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets, gaps = np.zeros((2, len(angles)))
    for side in SIDES.values():
        points = np.concatenate([jaw.points_of(region, side) for region in regions])
        reach = (points[:, 1:] @ normals.T).max(0)
        offsets += reach / 2
        gaps += reach - normals @ jaw.fitted_near(np.multiply(pressed, [side, 1, 1]), 8).mean(0)[1:]
    # On a rounded border many tilts fit nearly as well, so their middle is taken.
    best = round(np.average(np.arange(len(angles)), weights=np.exp((gaps.min() - gaps) / GIVE_MM)))
    return normals[best], float(offsets[best])
