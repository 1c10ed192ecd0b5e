"""Which parts of a jaw are there and intact. A model would answer a damaged jaw as if whole, and wrongly.

The limits lie just beyond the range of the reference contours.
"""

from dataclasses import dataclass

import numpy as np

from inference_core.anatomy import wear
from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.sections import RAMUS_LEVELS_MM
from inference_core.anatomy.template import ALONG_RAMUS, Region, Template
from inference_core.arrays import Flags, Floats
from inference_core.osteometry import PARTS, SIDES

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
    stable = jaw.protrusions[jaw.regions != Region.RIDGE]
    if not len(stable):
        return False
    longest, _, shortest = stretches(jaw)
    return bool(np.percentile(stable, percentile) <= MAX_EXTRA_MM and longest <= MAX_STRETCH_RATIO * shortest)


def has_whole_shape(jaw: Jaw) -> bool:
    """Judged coarsely: see `intact_parts` for wear."""
    return is_mandibular(jaw) and all(
        _is_present(jaw, region, side, jaw.template.vertices_of(region, side))
        for region in MAX_DISPLACEMENT_MM
        for side in SIDES.values()
    )


def intact_parts(jaw: Jaw) -> frozenset[str]:
    lost = {
        region.part(side)
        for region in MAX_DISPLACEMENT_MM
        for side, sign in SIDES.items()
        if not _is_sound(jaw, region, sign)
    }
    for region, find_lost in ((Region.CONDYLE, wear.worn_condyles), (Region.RAMUS, wear.narrowed_rami)):
        lost.update(
            map(region.part, find_lost(jaw, [side for side in SIDES if region.part(side) not in lost]))
        )
    return frozenset(PARTS) - lost


def _is_sound(jaw: Jaw, region: Region, side: float) -> bool:
    core = _core(jaw.template, region, side)
    return bool(
        _is_present(jaw, region, side, core)
        and jaw.gaps[0, core].max() <= MAX_BITE_MM
        and np.percentile(jaw.protrusions[jaw.vertices_of(region, side)], 98) <= MAX_DISPLACEMENT_MM[region]
        and not wear.is_chipped(jaw, region, side)
        and (region not in (Region.RAMUS, Region.CORONOID) or _is_ramus_held(jaw, side))
    )


def _is_ramus_held(jaw: Jaw, side: float) -> bool:
    """Unless bone holds it above and in front, the template settles on what is left of a ramus."""
    template = jaw.template
    root = template.vertices_of(Region.BODY, side) & (template.mesh.vertices[:, 1] > ROOT_OF_RAMUS_FROM_Y)
    return bool(np.percentile(jaw.gaps[1, root], 75) <= MAX_ROOT_GAP_MM) and any(
        _is_present(jaw, process, side, template.vertices_of(process, side))
        for process in (Region.CORONOID, Region.CONDYLE)
    )


def _is_present(jaw: Jaw, region: Region, side: float, template_vertices: Flags) -> bool:
    misfit, displacement = np.percentile(jaw.gaps[:, template_vertices], 90, axis=1)
    return bool(
        jaw.faces_of(region, side).any()
        and misfit <= MAX_MISFIT_MM
        and displacement <= MAX_DISPLACEMENT_MM[region]
        and not (region == Region.CONDYLE and wear.is_stump(jaw, side))
    )


def _core(template: Template, region: Region, side: float) -> Flags:
    """The template's vertices on which a part's measurements depend."""
    vertices = np.asarray(template.mesh.vertices)
    core = template.vertices_of(region, side)
    if region == Region.CHIN:
        core &= np.abs(vertices[:, 0]) < CHIN_HALF_WIDTH_MM
    if region == Region.RAMUS:
        core &= (vertices @ ALONG_RAMUS < RAMUS_LEVELS_MM[1]) | (vertices[:, 1] < CONDYLAR_NECK_FROM_Y)
    return core
