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
MAX_MISFIT_MM = 2.0  # over nine tenths of a region
MAX_BITE_MM = 3.6  # anywhere in it
MAX_ROOT_GAP_MM = 3.3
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
ROOT_OF_RAMUS_FROM_Y = 3.0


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

    def is_sound(region: Region, side: float) -> bool:
        return bool(
            is_present(region, side)
            and gaps[0, _core(jaw.template, region, side)].max() <= MAX_BITE_MM
            and np.percentile(fitted.query(jaw.points_of(region, side))[0], 98) <= MAX_DISPLACEMENT_MM[region]
            and not wear.is_chipped(jaw, region, side)
        )

    sides = {
        region: [side for side, sign in SIDES.items() if is_sound(region, sign)]
        for region in MAX_DISPLACEMENT_MM
    }
    for side, sign in SIDES.items():
        # Unless bone holds it above and in front, the template settles on what is left of a ramus.
        is_rooted = np.percentile(gaps[1, _root_of_ramus(jaw.template, sign)], 75) <= MAX_ROOT_GAP_MM
        if not (is_rooted and (is_present(Region.CORONOID, sign) or is_present(Region.CONDYLE, sign))):
            for region in (Region.RAMUS, Region.CORONOID):
                sides[region] = [other for other in sides[region] if other != side]
    lost = {f"condyle_{side}" for side in wear.worn_condyles(jaw, sides[Region.CONDYLE])}
    lost |= {f"ramus_{side}" for side in wear.narrowed_rami(jaw, sides[Region.RAMUS])}
    chin = {"chin"} if len(sides.pop(Region.CHIN)) == 2 else set()
    return frozenset(
        {f"{region.name.lower()}_{side}" for region in sides for side in sides[region]} - lost | chin
    )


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


def _root_of_ramus(template: Template, side: float) -> Flags:
    """The template's vertices just in front of the ramus."""
    x, y, _ = np.asarray(template.mesh.vertices).T
    return np.asarray((template.regions == Region.BODY) & (x * side > 0) & (y > ROOT_OF_RAMUS_FROM_Y))
