"""STL, PLY, OBJ and GLB, each checked for what trimesh would let pass as part of a jaw, or as another."""

import json
import re
from collections.abc import Callable
from io import BytesIO

import numpy as np
import trimesh
from trimesh import Trimesh

from inference_core.arrays import Integers
from inference_core.errors import InputError

MAX_FACES = 20_000_000
CUT_SHORT = "The mesh is damaged or cut short. Copy or export it again."
_STL_HEADER_BYTES, _STL_FACE_BYTES = 84, 50
_MIN_USED_VERTICES = 0.99  # whole files have a few strays
_GLB_HEADER_BYTES = 20
_GLB_COMPRESSIONS = re.compile("draco|meshopt|quantization")


def check_face_count(count: int) -> None:
    if count > MAX_FACES:
        raise InputError(
            f"The mesh has {count:,} faces; the limit is {MAX_FACES:,}. Decimate it: a million are plenty."
        )


def _read_stl(content: bytes) -> Trimesh:
    if b"\0" not in content[:1000]:  # binary files may start with "solid" too
        text = _plain_text(content).lower()
        check_face_count(text.count(b"endfacet"))
        if text.rfind(b"endsolid") <= text.rfind(b"vertex"):
            raise InputError(CUT_SHORT)
        return _loaded(text, "stl")
    count = int.from_bytes(content[80:_STL_HEADER_BYTES], "little")
    size = _STL_HEADER_BYTES + count * _STL_FACE_BYTES
    if not size <= len(content) < size + _STL_FACE_BYTES:  # some writers add a line end
        raise InputError(CUT_SHORT)
    check_face_count(count)
    return _loaded(content[:size], "stl")


def _read_ply(content: bytes) -> Trimesh:
    if not (parts := re.match(rb"(?is)\W*ply\s.*?\nend_header *\r?\n", content)):
        raise InputError(CUT_SHORT)
    header = re.sub(rb"(?m)^(comment|obj_info).*\n", b"", parts[0])
    counts = {name: int(count) for name, count in re.findall(rb"element\s+(\S+)\s+(\d+)", header)}
    check_face_count(counts.get(b"face", 0))
    if not counts.get(b"face"):
        return Trimesh()
    body = content[parts.end() :]
    if b"format ascii" in header:
        body = re.sub(rb"\n\s*\n", b"\n", _plain_text(body)).strip()
        if body.count(b"\n") + 1 < sum(counts.values()):
            raise InputError(CUT_SHORT)
    try:
        return _loaded(header + body, "ply")
    except ValueError as error:
        raise InputError(
            "The mesh is damaged, cut short, or mixes triangles with other polygons. Export it as triangles."
        ) from error


def _read_obj(content: bytes) -> Trimesh:
    """Read here, as trimesh skips indented and tabbed lines, and miscounts relative indices."""
    text = b"\n" + re.sub(rb"#.*", b"#", _plain_text(content)).replace(b"\\\n", b" ").replace(b"\t", b" ")
    check_face_count(text.count(b"\nf "))
    kinds = np.array(re.findall(rb"\n *([vf]) ", text), "S1")
    if not (polygons := re.findall(rb"\n *f ([^\n#]*)", re.sub(rb"/\S*", b"", text))):
        return Trimesh()
    vertices = np.loadtxt(re.findall(rb"\n *v ([^\n]*)", text), usecols=(0, 1, 2), ndmin=2)
    sizes = np.array([len(polygon.split()) for polygon in polygons])
    indices = np.loadtxt([b" ".join(polygons)], int, ndmin=1)
    vertices_so_far = np.cumsum(kinds == b"v")[kinds == b"f"].repeat(sizes)
    corners = np.where(indices < 0, indices + vertices_so_far, indices - 1)
    if sizes.min() < 3 or corners.min() < 0 or corners.max() >= len(vertices):
        raise InputError(CUT_SHORT)
    mesh = Trimesh(vertices, _fans(corners, sizes), process=False)
    # The format has no count and no end mark.
    last = text[-1000:].rstrip().rpartition(b"\n")[2].lstrip()[:1]
    is_tidy = text.endswith(b"\n") and mesh.referenced_vertices.mean() > _MIN_USED_VERTICES
    if (last == b"v" or (last == b"f" and not is_tidy)) and not Trimesh(vertices, mesh.faces).is_watertight:
        raise InputError(
            "The mesh seems cut short: it is open, and stops in mid-line or has vertices without a face. "
            "Copy it again, or export it as PLY."
        )
    return mesh


def _fans(corners: Integers, sizes: Integers) -> Integers:
    """Polygons, given as all their corners in a row, as triangles."""
    first = (sizes.cumsum() - sizes).repeat(sizes)
    third = np.flatnonzero(np.arange(len(corners)) - first >= 2)
    return np.asarray(corners[np.column_stack([first[third], third - 1, third])])


def _read_glb(content: bytes) -> Trimesh:
    if content[:4] != b"glTF" or int.from_bytes(content[8:12], "little") > len(content):
        raise InputError(CUT_SHORT)
    scene = json.loads(content[_GLB_HEADER_BYTES:][: int.from_bytes(content[12:16], "little")])
    if packed := list(filter(_GLB_COMPRESSIONS.search, scene.get("extensionsRequired", ()))):
        raise InputError(f"The mesh is compressed with {packed[0]}. Export it without compression.")
    shown = (scene["meshes"][node["mesh"]] for node in scene.get("nodes", ()) if "mesh" in node)
    parts = (part for mesh in shown for part in mesh["primitives"])
    corners = (scene["accessors"][part.get("indices", part["attributes"]["POSITION"])] for part in parts)
    check_face_count(sum(accessor["count"] for accessor in corners) // 3)
    return _loaded(content, "glb")


def _plain_text(content: bytes) -> bytes:
    """Names and comments come in any encoding, and some writers follow the locale's decimal comma."""
    return content.replace(b"\r\n", b"\n").translate(bytes.maketrans(b",\r", b".\n"), bytes(range(128, 256)))


def _loaded(content: bytes, kind: str) -> Trimesh:
    """From memory, so that no other file that it names is opened."""
    scene = trimesh.load_scene(BytesIO(content), kind, process=False, skip_materials=True, fix_texture=False)
    parts = []
    for node in scene.graph.nodes_geometry:
        move, name = scene.graph[node]
        if isinstance(part := scene.geometry[name], Trimesh):  # bare, as joining would pack the textures
            parts.append((trimesh.transform_points(part.vertices, move), part.faces.reshape(-1, 3)))
    return (
        Trimesh(*trimesh.util.append_faces(*zip(*parts, strict=True)), process=False) if parts else Trimesh()
    )


MESH_READERS: dict[str, Callable[[bytes], Trimesh]] = {
    ".stl": _read_stl,
    ".ply": _read_ply,
    ".obj": _read_obj,
    ".glb": _read_glb,
}
