import numpy as np
import pytest
import SimpleITK as sitk
import trimesh

from inference_core import InputError
from inference_core.formats.masks import name_labels
from inference_core.formats.scans import Scans
from inference_core.formats.specimens import Mask, read_specimen


def label_map(*labels):
    voxels = np.zeros((8, 8, 8), np.uint8)
    for plane, label in enumerate(labels):
        voxels[plane, : plane + 1] = label
    return sitk.GetImageFromArray(voxels)


def voxel_count(mask):
    return sitk.GetArrayViewFromImage(mask.image).sum()


@pytest.mark.parametrize("name", ["a.nrrd", "a.nii", "a.nii.gz", "č 1.NRRD", "a.NII.GZ"])
def test_a_ct_and_a_mask_are_told_apart(tmp_path, name):
    for image, kind in ((sitk.Cast(label_map(1, 2), sitk.sitkInt16) - 1000, Scans), (label_map(255), Mask)):
        sitk.WriteImage(image, tmp_path / name.lower())
        assert isinstance(read_specimen((tmp_path / name.lower()).rename(tmp_path / name)), kind)


def test_of_several_labels_the_mandible_must_be_known():
    labels = label_map(3, 7)
    with pytest.raises(InputError, match=r"labels 3, 7.*--label"):
        read_specimen(labels)
    assert voxel_count(read_specimen(labels, label=3)) == 8
    name_labels(labels, {3: "skull", 7: "mandible"})
    assert voxel_count(read_specimen(labels)) == 16


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (label_map(), "empty"),
        (sitk.GetImageFromArray(np.full((8, 8, 8), np.nan)), "not numbers"),
        (sitk.Image([8, 8], sitk.sitkInt16), "3D volume"),
    ],
)
def test_other_images_are_refused(image, cause):
    with pytest.raises(InputError, match=cause):
        read_specimen(image)


NRRD = b"NRRD0004\ntype: uint8\ndimension: 3\nencoding: raw\nsizes: %s\n\n" + bytes([1] * 8)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.nrrd", NRRD % b"2 2 2", "no voxel spacing"),
        ("a.nrrd", NRRD % b"9000 9000 9000", "limit"),
        ("a.nrrd", NRRD % b"9 9 9", "damaged"),
        ("a.nii.gz", b"junk", "damaged"),
        ("a.stl", b"", "no faces|damaged"),
        ("a.ply", b"junk", "damaged"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\n", "no faces"),
        ("a.obj", b"v nan 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "not numbers"),
        ("a.docx", b"junk", "not a supported file"),
    ],
)
def test_bad_files_are_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_specimen(tmp_path / name)


def test_a_nifti_file_without_spacing_or_cut_short_is_refused(tmp_path):
    path = tmp_path / "a.nii"
    sitk.WriteImage(label_map(1, 1), path)
    content = bytearray(path.read_bytes())
    path.write_bytes(content[:-100])
    with pytest.raises(InputError, match="damaged"):
        read_specimen(path)
    content[80:92], content[252:256] = bytes(12), bytes(4)  # pixdim, and the qform and sform codes
    path.write_bytes(content)
    with pytest.raises(InputError, match="no voxel spacing"):
        read_specimen(path)


def test_a_missing_path_is_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_specimen(tmp_path / "absent.stl")


@pytest.mark.parametrize("suffix", ["stl", "ply", "obj", "STL"])
def test_meshes_are_read(tmp_path, suffix):
    box = trimesh.creation.box([1, 2, 3])
    box.export(tmp_path / f"box.{suffix}", suffix.lower())
    assert read_specimen(tmp_path / f"box.{suffix}").area == pytest.approx(box.area)


def test_a_mesh_that_says_it_is_ras_becomes_lps(tmp_path):
    (tmp_path / "a.obj").write_text("# SPACE=RAS\nv 1 2 3\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert read_specimen(tmp_path / "a.obj").vertices[0].tolist() == [-1, -2, 3]
