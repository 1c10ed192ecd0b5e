"""Which specimens are of one person: by the table, by their content, or by their shape."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from inference_core.anatomy.correspondence import symmetric
from inference_core.anatomy.template import Region
from inference_core.arrays import Floats, Integers
from inference_core.errors import InputError
from inference_core.study.specimens import Specimen

# Set between two contours of one jaw and the jaws of two people: see docs/validation.md.
TWIN_MM, TWIN_SIZE = 0.55, 0.03
# In a large collection some people are alike by chance, so twins must also stand out from their neighbours.
TWIN_SHARE, NEIGHBOUR = 0.4, 5

Pair = tuple[int, int]


def find_people(specimens: Sequence[Specimen]) -> tuple[Integers, list[Pair]]:
    """A number for each specimen's person, and the pairs that are alike but of two recorded sexes."""
    alike = list(_alike(specimens))
    disputed = [pair for pair in alike if _disagree(*(specimens[index] for index in pair))]
    pairs = [*_recorded_together(specimens), *(pair for pair in alike if pair not in disputed)]
    links = sparse.coo_array(
        (np.ones(len(pairs)), np.array(pairs, int).reshape(-1, 2).T), (len(specimens),) * 2
    )
    return connected_components(links, directed=False)[1], disputed


def _disagree(one: Specimen, other: Specimen) -> bool:
    return {one.entry.sex, other.entry.sex} == {"female", "male"}


def _recorded_together(specimens: Sequence[Specimen]) -> Iterator[Pair]:
    latest: dict[tuple[str, str], int] = {}
    for index, specimen in enumerate(specimens):
        for relation, key in (("are one person", specimen.entry.person), ("are identical", specimen.digest)):
            if key is None:
                continue
            earlier = specimens[first := latest.setdefault((relation, key), index)]
            if _disagree(earlier, specimen):
                raise InputError(
                    f"{earlier.entry.name} and {specimen.entry.name} {relation}, but one is recorded as "
                    "female and the other as male. Correct the sex, or the person."
                )
            if specimen.entry.sex:
                latest[relation, key] = index
            yield first, index


def _alike(specimens: Sequence[Specimen]) -> Iterator[Pair]:
    from sklearn.neighbors import NearestNeighbors

    whole = [index for index, specimen in enumerate(specimens) if specimen.is_whole]
    if len(whole) <= NEIGHBOUR:
        return
    shapes = [outline(specimens[index]) for index in whole]
    gaps, nearest = NearestNeighbors(n_neighbors=NEIGHBOUR, algorithm="brute").fit(shapes).kneighbors()
    is_twin = gaps < np.minimum(TWIN_MM, TWIN_SHARE * gaps[:, -1:])
    sizes = np.log([specimens[index].centroid_size or np.nan for index in whole])
    is_twin &= np.abs(sizes[nearest] - sizes[:, None]) < TWIN_SIZE
    pairs = zip(is_twin.nonzero()[0], nearest[is_twin], strict=True)
    yield from sorted({(whole[min(pair)], whole[max(pair)]) for pair in pairs})


def outline(specimen: Specimen) -> Floats:
    """The distance between two is their RMS gap in mm, whatever pose, size, mirroring or thickness."""
    jaw = specimen.jaw()
    mean, regions = jaw.template.mesh, jaw.template.regions
    used = np.flatnonzero(regions[: len(regions) // 2] != Region.RIDGE)
    own, typical = (
        of[used] - of[used].mean(0) * [0, 1, 1] for of in (symmetric(jaw.registration.fitted), mean.vertices)
    )
    heights = (
        (own * np.sqrt((typical**2).sum() / (own**2).sum()) - typical) * mean.vertex_normals[used]
    ).sum(1)
    return np.asarray((heights - heights.mean()) / np.sqrt(len(used)))
