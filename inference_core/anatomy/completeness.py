"""Refuse what is not one whole adult human mandible: the model would answer it, and wrongly.

The limits lie just beyond the range of the reference contours.
"""

import numpy as np
from scipy.spatial import KDTree

from inference_core.anatomy.jaw import SIDES, Jaw
from inference_core.anatomy.measurements import ALONG_RAMUS
from inference_core.anatomy.template import Region
from inference_core.errors import InputError

SIZE_RANGE = (0.75, 1.25)  # of the mean shape's size
MAX_STRETCH_RATIO = 1.36
MAX_EXTRA_MM = 5.0
MAX_MISFIT_MM = 2.0
MIN_CONDYLE_WIDTH_MM = 10.0
MIN_CONDYLE_HEIGHT_MM = 8.5  # above the notch
# How far a region may lie from where the rest of the jaw puts it.
MAX_DISPLACEMENT_MM = {
    Region.CONDYLE: 6.5,
    Region.CORONOID: 10.0,
    Region.RAMUS: 5.0,
    Region.ANGLE: 6.0,
    Region.BODY: 5.0,
    Region.CHIN: 5.5,
}


def check_whole(jaw: Jaw) -> None:
    fit, template = jaw.registration, np.asarray(jaw.template.mesh.vertices)
    stretches = np.linalg.svd(np.linalg.lstsq(template - template.mean(0), fit.stretched, rcond=None)[0])[1]
    stable = jaw.aligned.vertices[jaw.regions != Region.RIDGE]
    extra = np.percentile(KDTree(fit.fitted).query(stable)[0], 99) if len(stable) else np.inf
    if extra > MAX_EXTRA_MM or stretches[0] > MAX_STRETCH_RATIO * stretches[2]:
        raise InputError(
            "The shape is not that of a whole human mandible: it is a fragment or another object, or has "
            "other bone attached. Give the whole mandible alone."
        )
    if damaged := _damaged_regions(jaw):
        raise InputError(
            f"The mandible is incomplete, damaged or badly segmented at: {', '.join(damaged)}. "
            "Only a whole jaw can be estimated; if the bone is whole, correct its segmentation."
        )
    size = stretches.prod() ** (1 / 3)
    if not SIZE_RANGE[0] <= size <= SIZE_RANGE[1]:
        raise InputError(
            f"The mandible is {size:.0%} of the mean adult size. Only adults can be estimated; "
            "if this is one, check the file's units or voxel spacing."
        )


def _damaged_regions(jaw: Jaw) -> list[str]:
    surface = KDTree(jaw.aligned.vertices)
    misfit, displacement = (
        surface.query(shape)[0] for shape in (jaw.registration.fitted, jaw.registration.stretched)
    )

    def is_damaged(region: Region, side: float) -> bool:
        part = (jaw.template.regions == region) & (jaw.template.mesh.vertices[:, 0] * side > 0)
        found = jaw.points_of(region, side)
        return bool(
            not len(found)
            or np.percentile(misfit[part], 90) > MAX_MISFIT_MM
            or np.percentile(displacement[part], 90) > MAX_DISPLACEMENT_MM[region]
            or (region == Region.CONDYLE and _is_stump(jaw, side))
        )

    # No side is named: a loss on one side also pulls the fit away from the other.
    return [
        region.name.lower()
        for region in MAX_DISPLACEMENT_MM
        if any(is_damaged(region, side) for side in SIDES.values())
    ]


def _is_stump(jaw: Jaw, side: float) -> bool:
    """The template settles well enough on a condyle that has lost its head, so its size is checked."""
    condyle, coronoid = jaw.points_of(Region.CONDYLE, side), jaw.points_of(Region.CORONOID, side)
    if np.ptp(condyle[:, 0]) < MIN_CONDYLE_WIDTH_MM:
        return True
    if not len(coronoid):
        return False
    upper = np.concatenate([condyle, coronoid, jaw.points_of(Region.RAMUS, side)])
    backward = np.cross(ALONG_RAMUS, [1, 0, 0])
    strips = np.floor(upper @ backward / 2)
    first, last = (np.floor(part.mean(0) @ backward / 2) for part in (coronoid, condyle))
    outline = [
        (upper[strips == strip] @ ALONG_RAMUS).max() for strip in np.unique(strips) if first <= strip <= last
    ]
    return not outline or bool((condyle @ ALONG_RAMUS).max() - min(outline) < MIN_CONDYLE_HEIGHT_MM)
