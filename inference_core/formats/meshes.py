"""Mesh files. Like Slicer, we take them to be LPS unless their header says `SPACE=RAS`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import trimesh
from trimesh import Trimesh

from inference_core.arrays import Floats
from inference_core.errors import InputError

MESH_SUFFIXES = (".stl", ".ply", ".obj")


def read_mesh(path: Path) -> Trimesh:
    try:
        mesh = trimesh.load_mesh(path, process=False, skip_materials=True)
    except Exception as error:  # trimesh has no one error for a damaged file
        raise InputError(f"{path.name} is damaged or is not a mesh ({error}).") from error
    with path.open("rb") as file:
        is_ras = b"SPACE=RAS" in file.read(512)
    return Trimesh(mesh.vertices * [-1, -1, 1] if is_ras else mesh.vertices, mesh.faces, process=False)


def check_mesh(mesh: Trimesh) -> None:
    if not len(mesh.faces):
        raise InputError("The mesh has no faces: it is empty, cut short or a point cloud. Export it again.")
    if mesh.faces.max() >= len(mesh.vertices) or not np.isfinite(mesh.triangles).all() or mesh.area == 0:
        raise InputError("The mesh has vertices that are missing or are not numbers. Export it again.")


def write_vtk(mesh: Trimesh, scalars: Mapping[str, Floats], path: Path) -> None:
    """Legacy VTK, because Slicer keeps a value for each vertex only from VTK and VTP files."""
    points, polygons = len(mesh.vertices), len(mesh.faces)
    sections = {
        "# vtk DataFile Version 3.0\nMandibleSex output. SPACE=LPS\nBINARY\nDATASET POLYDATA\n"
        f"POINTS {points} float": mesh.vertices.astype(">f4"),
        f"POLYGONS {polygons} {4 * polygons}": np.insert(mesh.faces, 0, 3, axis=1).astype(">i4"),
        f"POINT_DATA {points}\nNORMALS Normals float": mesh.vertex_normals.astype(">f4"),
        **{
            f"SCALARS {name} float\nLOOKUP_TABLE default": values.astype(">f4")
            for name, values in scalars.items()
        },
    }
    path.write_bytes(
        b"".join(f"{header}\n".encode() + data.tobytes() + b"\n" for header, data in sections.items())
    )
