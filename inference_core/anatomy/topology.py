"""How a mesh's faces join. Trimesh's own ways sort whole rows, which takes long on millions of faces."""

import numpy as np
from trimesh import Trimesh, tol

from inference_core.arrays import Integers

_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)  # odd, random


def welded(mesh: Trimesh) -> Trimesh:
    """With one vertex for each place, in their order. A place is known by a 64-bit hash."""
    places = (
        np.rint(np.nan_to_num(mesh.vertices, posinf=0, neginf=0) / tol.merge).astype(np.int64).view(np.uint64)
    )
    hashes = np.zeros(len(places), np.uint64)
    for axis, mixer in zip(places.T, _MIXERS, strict=True):
        hashes = (hashes ^ axis) * mixer
        hashes ^= hashes >> np.uint64(32)
    order = hashes.argsort()
    hashes = hashes[order]
    starts = np.flatnonzero(np.r_[True, hashes[1:] != hashes[:-1]])
    first = np.empty_like(order)
    first[order] = np.minimum.reduceat(order, starts).repeat(np.diff(starts, append=len(order)))
    is_first = first == np.arange(len(first))
    return Trimesh(mesh.vertices[is_first], (is_first.cumsum() - 1)[first[mesh.faces]], process=False)


def rim_edges(mesh: Trimesh) -> Integers:
    """(n, 2): those of one face alone, directed as in that face."""
    starts, ends = np.ravel(mesh.faces), np.roll(mesh.faces, -1, 1).ravel()
    # The lowest bit keeps the direction through the sort.
    codes = np.sort((np.maximum(starts, ends) << 32) + (np.minimum(starts, ends) << 1) + (starts > ends))
    differs = np.diff(codes >> 1, prepend=-1, append=-1) != 0
    codes = codes[differs[1:] & differs[:-1]]
    edges = np.column_stack([(codes & 0xFFFFFFFF) >> 1, codes >> 32])
    return np.where(codes[:, None] & 1, edges[:, ::-1], edges)
