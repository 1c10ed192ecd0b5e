import numpy as np
import pytest
import trimesh

import inference_core
from inference_core import InputError
from inference_core.formats import mesh_formats, meshes
from inference_core.formats.specimens import read_specimen
from Testing.standins.saved_meshes import SAVED, exported, glb_with, obj

BALL = trimesh.creation.icosphere(3, 40)
WHOLE = ["binary.stl", "ascii.stl", "two solids.stl", "colours.PLY", "ascii colours.ply", "parts.glb"]


@pytest.fixture(scope="module")
def real_jaw(data):
    return trimesh.load_mesh(data / "meshes" / "ubcjaw.obj", process=False).apply_scale(1000)


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content)
        return read_specimen(tmp_path / name)

    return read


@pytest.mark.parametrize("name", SAVED)
def test_a_jaw_is_the_same_however_it_was_saved(real_jaw, read, name):
    found = read(name, SAVED[name](real_jaw)).triangles.reshape(-1, 9)
    distances, which = trimesh.Trimesh(real_jaw.triangles_center).kdtree.query(
        found.reshape(-1, 3, 3).mean(1)
    )
    assert len(found) == len(real_jaw.faces) and distances.max() < 1e-3
    assert found == pytest.approx(real_jaw.triangles.reshape(-1, 9)[which], abs=1e-3)


def test_a_glb_in_metres_gives_the_estimate_of_the_mesh(mean_jaw, mesh_estimate, tmp_path):
    mean_jaw.copy().apply_scale(0.001).export(tmp_path / "jaw.glb")
    for source in (tmp_path / "jaw.glb", trimesh.load(tmp_path / "jaw.glb")):
        assert inference_core.estimate(source).p_female == pytest.approx(mesh_estimate.p_female, abs=0.01)


def test_polygons_become_triangles(read):
    mesh = read("a.obj", b"v 0 0 0\nv 2 0 0\nv 2 1 0\nv 1 2 0\nv 0 1 0\nf 1 2 3 4 5\nf 1 2 3\nf 1 2 3 5\n")
    assert mesh.area == pytest.approx(3 + 1 + 2)


@pytest.mark.parametrize("name", [*WHOLE, "lost material.OBJ", "relative.obj"])
def test_a_file_cut_short_is_refused_wherever_it_ends(read, name):
    content = SAVED[name](BALL)
    for share in np.random.default_rng(0).uniform(0, 0.98, 25):
        with pytest.raises(InputError, match=r"cut short|damaged"):
            read(name, content[: int(share * len(content))])


def test_an_obj_cut_between_two_lines_is_refused_but_an_open_one_is_not(read):
    with pytest.raises(InputError, match="cut short"):
        read("a.obj", b"".join(obj(BALL).splitlines(True)[:-300]))
    assert len(read("a.obj", obj(BALL.submesh([np.arange(980)])[0])).faces) == 980


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "ply", "obj", "glb"])
def test_empty_files_and_vertices_that_are_no_numbers_are_refused(read, kind):
    broken = BALL.copy()
    broken.vertices[5] = np.nan
    with pytest.raises(InputError, match="not numbers"):
        read(f"a.{kind[:3]}", exported(broken, kind))
    with pytest.raises(InputError, match="empty"):
        read(f"a.{kind[:3]}", b"")


@pytest.mark.parametrize("kind", ["ply", "obj", "glb"])
def test_a_point_cloud_is_named(read, kind):
    cloud = trimesh.PointCloud(BALL.vertices)
    for attempt in (lambda: read(f"a.{kind}", exported(cloud, kind)), lambda: read_specimen(cloud)):
        with pytest.raises(InputError, match="point cloud"):
            attempt()


def test_a_compressed_glb_is_named(read):
    content = glb_with(BALL, lambda tree: tree.update(extensionsRequired=["KHR_draco_mesh_compression"]))
    with pytest.raises(InputError, match="compressed with KHR_draco"):
        read("a.glb", content)


def test_a_glb_opens_no_other_file(read, tmp_path):
    content = exported(BALL, "glb")
    (tmp_path / "other.bin").write_bytes(content[28 + int.from_bytes(content[12:16], "little") :])
    with pytest.raises(InputError, match="not a mesh"):
        read("a.glb", glb_with(BALL, lambda tree: tree["buffers"][0].update(uri="other.bin")))


@pytest.mark.parametrize("name", [*WHOLE, "lost material.OBJ"])
def test_too_many_faces_are_refused_before_they_are_parsed(read, name, monkeypatch):
    content = SAVED[name](BALL)
    monkeypatch.setattr(mesh_formats, "MAX_FACES", 1000)
    monkeypatch.delattr(mesh_formats, "trimesh")
    monkeypatch.delattr(mesh_formats, "np")
    with pytest.raises(InputError, match="1,280 faces; the limit is 1,000"):
        read(name, content)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.stl").open("wb") as file:
        file.truncate(meshes.MAX_MESH_BYTES + 1)
    with pytest.raises(InputError, match="the limit for a mesh"):
        read_specimen(tmp_path / "a.stl")
