"""How far a case may lie from the reference sample for other reasons than its sex: see docs/method.md."""

from typing import NamedTuple

from inference_core.bones import Bone
from inference_core.methods.calibration import POPULATION_SIZE_SD


class Allowance(NamedTuple):
    size_sd: float  # of a population's mean size, as a share
    shape_share: float  # the variance between populations besides size, over that within one
    observer_sd: float  # mm or degrees: another tool, contour or pair of calipers


ALLOWANCES: dict[Bone, Allowance] = {
    "mandible": Allowance(POPULATION_SIZE_SD, 0.0, 1.5),
    "cranium": Allowance(0.035, 0.5, 1.5),
    "other": Allowance(POPULATION_SIZE_SD, 0.5, 0.0),  # their unit is not known
}
