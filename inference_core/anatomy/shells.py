"""Holes and breaks that shrink-wrapping alone would mistake: a hole lets it in, a narrow break is bridged."""

from dataclasses import dataclass

import numpy as np
from trimesh import Trimesh, graph

from inference_core.anatomy.surface import outer_surfaces, submesh
from inference_core.anatomy.topology import rim_edges, welded
from inference_core.arrays import Integers

MIN_SOLID_SHARE = 0.1
MIN_VOLUME_PER_AREA_MM = 1.2  # a jaw has about 3.5, and a wrap that lines it inside about 0


@dataclass(frozen=True)
class Shells:
    surfaces: list[Trimesh]  # closed, largest first
    patches: Trimesh | None  # what was made up to close holes


def find_shells(mesh: Trimesh) -> Shells:
    rims = rim_edges(joined := welded(mesh))
    solids = _separate_solids(joined, rims) or [mesh]
    surfaces = _wrap(solids)
    if len(rims) and _is_hollow(surfaces[0]):
        patches = _patches(joined, rims)
        closed = _wrap(_separate_solids(both := joined + patches, rims[:0]) or [both])
        if not _is_hollow(closed[0]):
            return Shells(closed, patches)
    return Shells(surfaces, None)


def _wrap(solids: list[Trimesh]) -> list[Trimesh]:
    return sorted((surface for solid in solids for surface in outer_surfaces(solid)), key=lambda s: -s.area)


def _is_hollow(surface: Trimesh) -> bool:
    return bool(surface.volume < MIN_VOLUME_PER_AREA_MM * surface.area)


def _separate_solids(mesh: Trimesh, rims: Integers) -> list[Trimesh]:
    """The large, nearly closed pieces, if there are several. Open sheets and inner walls are no pieces."""
    piece_of_vertex = graph.connected_component_labels(
        mesh.faces[:, [0, 1, 1, 2]].reshape(-1, 2), len(mesh.vertices)
    )
    piece_of_face = piece_of_vertex[mesh.faces[:, 0]]
    if not np.ptp(piece_of_face):
        return []
    areas = np.bincount(piece_of_face, mesh.area_faces)
    rim_lengths = np.linalg.norm(np.subtract(*mesh.vertices[rims.T]), axis=1)
    openness = np.bincount(piece_of_vertex[rims[:, 0]], rim_lengths, len(areas))[: len(areas)] ** 2
    large = np.flatnonzero((areas > MIN_SOLID_SHARE * areas.sum()) & (openness < areas))
    if len(large) < 2:
        return []
    solids: list[Trimesh] = []
    pieces = (submesh(mesh, piece_of_face == piece) for piece in large)
    for solid in sorted(pieces, key=lambda piece: -piece.extents.sum()):
        low, high = solid.bounds
        if not any(np.all((low > other.bounds[0] - 1) & (high < other.bounds[1] + 1)) for other in solids):
            solids.append(solid)
    return solids if len(solids) > 1 else []


def _patches(mesh: Trimesh, rims: Integers) -> Trimesh:
    """A fan of triangles over each hole."""
    _, hole = np.unique(
        graph.connected_component_labels(rims, len(mesh.vertices))[rims[:, 0]], return_inverse=True
    )
    sums = np.column_stack([np.bincount(hole, axis) for axis in mesh.vertices[rims[:, 0]].T])
    centres = sums / np.bincount(hole)[:, None]
    return Trimesh(
        np.vstack([mesh.vertices, centres]), np.column_stack([rims[:, ::-1], len(mesh.vertices) + hole])
    )
