"""Mesh files. Like Slicer, we take them to be LPS unless their header says `SPACE=RAS`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from trimesh import Trimesh

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.mesh_formats import MESH_READERS, check_face_count

MESH_SUFFIXES = tuple(MESH_READERS)
MAX_MESH_BYTES = 2_000_000_000


def read_mesh(path: Path) -> Trimesh:
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(
            f"{path.name} is over {MAX_MESH_BYTES // 10**9} GB, the limit for a mesh. Decimate it, or save "
            "it as binary PLY."
        )
    content = path.read_bytes()
    try:
        mesh = MESH_READERS["." + path.name.lower().rpartition(".")[2]](content) if content else Trimesh()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # trimesh has no one error for a damaged file
        raise InputError(f"{path.name} is damaged or is not a mesh ({error}).") from error
    is_ras = b"SPACE=RAS" in content[:512]
    if not len(mesh.faces):
        return mesh
    return Trimesh(mesh.vertices * [-1, -1, 1] if is_ras else mesh.vertices, mesh.faces, process=False)


def check_mesh(mesh: Trimesh) -> None:
    if not len(mesh.faces):
        raise InputError("The mesh has no faces: it is empty, cut short or a point cloud. Export a surface.")
    check_face_count(len(mesh.faces))
    has_its_vertices = 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices)
    if not (has_its_vertices and 0 < mesh.area < np.inf):  # one bad corner spoils the area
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
