"""One mesh as different programs save it. Each function returns a file's bytes."""

import json

import numpy as np
import trimesh
from trimesh.visual import TextureVisuals


def exported(mesh, kind, **options):
    content = mesh.export(file_type=kind, **options)
    return content.encode() if isinstance(content, str) else content


def obj_lines(mesh, corner="{}", first=1):
    return [
        *("v {!r} {!r} {!r}".format(*vertex) for vertex in mesh.vertices.tolist()),
        *("f " + " ".join(map(corner.format, face)) for face in (mesh.faces + first).tolist()),
    ]


def obj(mesh):
    return "\n".join([*obj_lines(mesh), ""]).encode()


def obj_with_materials(mesh):
    lines = obj_lines(mesh, "{}/1/1")
    lines.insert(len(lines) - 100, "usemtl teeth")
    top = ["# Čeljust", "mtllib izgubljen materijal.mtl", "vt 0 0", "vn 0 0 1", "usemtl bone"]
    return "\r\n".join([*top, *lines]).encode("cp1250")


def obj_with_relative_indices(mesh):
    parts = (mesh.submesh([faces])[0] for faces in np.array_split(np.arange(len(mesh.faces)), 3))
    lines = (line for part in parts for line in ["o part", *obj_lines(part, first=-len(part.vertices))])
    return "\n".join([*lines, ""]).encode()


def coloured_ply(mesh, encoding):
    mesh = mesh.copy()
    mesh.visual.vertex_colors = np.random.default_rng(0).integers(0, 255, (len(mesh.vertices), 4))
    return exported(mesh, "ply", encoding=encoding, vertex_normal=True)


def textured(mesh):
    mesh = mesh.copy()
    mesh.visual = TextureVisuals(np.random.default_rng(0).random((len(mesh.vertices), 2)))
    return mesh


def glb_in_parts(mesh):
    """Each part has its own size and place, which its node undoes."""
    scene = trimesh.Scene()
    for index, faces in enumerate(np.array_split(np.arange(len(mesh.faces)), 2)):
        move = trimesh.transformations.scale_and_translate(2.0**index, [index, 0, 0])
        scene.add_geometry(
            textured(mesh.submesh([faces])[0]).apply_transform(move), transform=np.linalg.inv(move)
        )
    return exported(scene, "glb")


def glb_with(mesh, change):
    content = exported(mesh, "glb")
    end = 20 + int.from_bytes(content[12:16], "little")
    change(tree := json.loads(content[20:end]))
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    rest = len(text).to_bytes(4, "little") + b"JSON" + text + content[end:]
    return content[:8] + (12 + len(rest)).to_bytes(4, "little") + rest


def stl_in_two_solids(mesh):
    halves = np.array_split(np.arange(len(mesh.faces)), 2)
    return b"\n".join(exported(mesh.submesh([faces])[0], "stl_ascii") for faces in halves)


SAVED = {
    "binary.stl": lambda mesh: exported(mesh, "stl"),
    "Čeljust broj 1.STL": lambda mesh: exported(mesh, "stl"),
    "binary that starts with solid.stl": lambda mesh: b"solid" + exported(mesh, "stl")[5:],
    "binary with a line end.stl": lambda mesh: exported(mesh, "stl") + b"\r\n",
    "ascii.stl": lambda mesh: exported(mesh, "stl_ascii"),
    "capitals.stl": lambda mesh: exported(mesh, "stl_ascii").upper(),
    "decimal commas.stl": lambda mesh: exported(mesh, "stl_ascii").replace(b".", b","),
    "two solids.stl": stl_in_two_solids,
    "colours.PLY": lambda mesh: coloured_ply(mesh, "binary"),
    "ascii colours.ply": lambda mesh: coloured_ply(mesh, "ascii").replace(b"\n", b"\r\n"),
    "lost texture.ply": lambda mesh: exported(textured(mesh), "ply").replace(
        b"element", "comment TextureFile kość.png\nelement".encode("cp1250"), 1
    ),
    "lost material.OBJ": obj_with_materials,
    "byte order mark.obj": lambda mesh: b"\xef\xbb\xbf" + obj(mesh),
    "windows folder in a comment.obj": lambda mesh: b"# From C:\\scans\\\n" + obj(mesh),
    "byte order mark.ply": lambda mesh: b"\xef\xbb\xbf" + coloured_ply(mesh, "ascii"),
    "tabs.obj": lambda mesh: obj(mesh).replace(b" ", b"\t").replace(b"\n", b"\n  "),
    "relative.obj": obj_with_relative_indices,
    "plain.GLB": lambda mesh: exported(mesh, "glb"),
    "parts.glb": glb_in_parts,
}
