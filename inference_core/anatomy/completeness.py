"""Which parts of a jaw are there and intact. A model would answer a damaged jaw as if whole, and wrongly.

The limits lie just beyond the range of the reference contours.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from inference_core.anatomy import wear
from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.sections import RAMUS_LEVELS_MM
from inference_core.anatomy.template import ALONG_RAMUS, Region, Template
from inference_core.arrays import Flags, Floats
from inference_core.osteometry import SIDES

MAX_STRETCH_RATIO = 1.36
MAX_EXTRA_MM = 5.0
MAX_MISFIT_MM = 2.0
# How far a region may lie from where the rest of the jaw puts it, or stick out of the fitted template.
MAX_DISPLACEMENT_MM = {
    Region.CONDYLE: 6.5,
    Region.CORONOID: 10.0,
    Region.RAMUS: 5.0,
    Region.ANGLE: 6.0,
    Region.BODY: 5.0,
    Region.CHIN: 5.5,
}
CHIN_HALF_WIDTH_MM = 15.0
CONDYLAR_NECK_FROM_Y = 36.0


@dataclass(frozen=True)
class Piece:
    jaw: Jaw
    intact: frozenset[str]  # of `PARTS`


def stretches(jaw: Jaw) -> Floats:
    """From the template to the jaw, along the three principal directions, largest first."""
    template = np.asarray(jaw.template.mesh.vertices)
    linear = np.linalg.lstsq(template - template.mean(0), jaw.registration.stretched, rcond=None)[0]
    return np.asarray(np.linalg.svd(linear)[1])


def relative_size(jaw: Jaw) -> float:
    return float(stretches(jaw).prod() ** (1 / 3))


def is_mandibular(jaw: Jaw, percentile: float = 99) -> bool:
    """Whether the template explains that much of the surface, without taking inhuman proportions."""
    stable = jaw.aligned.vertices[jaw.regions != Region.RIDGE]
    if not len(stable):
        return False
    longest, _, shortest = stretches(jaw)
    extra = np.percentile(KDTree(jaw.registration.fitted).query(stable)[0], percentile)
    return bool(extra <= MAX_EXTRA_MM and longest <= MAX_STRETCH_RATIO * shortest)


def has_whole_shape(jaw: Jaw) -> bool:
    """Judged coarsely: see `intact_parts` for wear."""
    template, gaps = jaw.template, _gaps(jaw)
    return is_mandibular(jaw) and all(
        _is_present(
            jaw,
            region,
            side,
            gaps[:, (template.regions == region) & (template.mesh.vertices[:, 0] * side > 0)],
        )
        for region in MAX_DISPLACEMENT_MM
        for side in SIDES.values()
    )


def intact_parts(jaw: Jaw) -> frozenset[str]:
    gaps, fitted = _gaps(jaw), KDTree(jaw.registration.fitted)

    def is_present(region: Region, side: float) -> bool:
        return _is_present(jaw, region, side, gaps[:, _core(jaw.template, region, side)])

    def is_intact(region: Region, side: float) -> bool:
        return bool(
            is_present(region, side)
            and np.percentile(fitted.query(jaw.points_of(region, side))[0], 98) <= MAX_DISPLACEMENT_MM[region]
            and not wear.is_chipped(jaw, region, side)
            # With neither process to hold it up, the template settles on a ramus that has lost its top.
            and (
                region != Region.RAMUS
                or is_present(Region.CORONOID, side)
                or is_present(Region.CONDYLE, side)
            )
        )

    intact = {"chin"} if all(is_intact(Region.CHIN, sign) for sign in SIDES.values()) else set()
    for region in MAX_DISPLACEMENT_MM.keys() - {Region.CHIN}:
        intact |= {f"{region.name.lower()}_{side}" for side, sign in SIDES.items() if is_intact(region, sign)}
    worn = wear.worn_condyles(jaw, [side for side in SIDES if f"condyle_{side}" in intact])
    return frozenset(intact - {f"condyle_{side}" for side in worn})


def _gaps(jaw: Jaw) -> Floats:
    """(2, template vertices): to the surface, after the supple fit and after the affine one."""
    fit = jaw.registration
    return np.asarray(KDTree(jaw.aligned.vertices).query([fit.fitted, fit.stretched])[0])


def _is_present(jaw: Jaw, region: Region, side: float, gaps: Floats) -> bool:
    misfit, displacement = np.percentile(gaps, 90, axis=1)
    return bool(
        jaw.faces_of(region, side).any()
        and misfit <= MAX_MISFIT_MM
        and displacement <= MAX_DISPLACEMENT_MM[region]
        and not (region == Region.CONDYLE and wear.is_stump(jaw, side))
    )


def _core(template: Template, region: Region, side: float) -> Flags:
    """The template's vertices on which a part's measurements depend."""
    vertices = np.asarray(template.mesh.vertices)
    core = (template.regions == region) & (vertices[:, 0] * side > 0)
    if region == Region.CHIN:
        core &= np.abs(vertices[:, 0]) < CHIN_HALF_WIDTH_MM
    if region == Region.RAMUS:
        core &= (vertices @ ALONG_RAMUS < RAMUS_LEVELS_MM[1]) | (vertices[:, 1] < CONDYLAR_NECK_FROM_Y)
    return np.asarray(core)
