"""Real inputs, and far larger ones made of them."""

import numpy as np
import SimpleITK as sitk
import trimesh

from inference_core.formats.grids import AIR_HU, bounds, box_around, crop_to_content, image_like, resample_box
from inference_core.formats.specimens import read_specimen
from Testing.benchmarks.segmentation.scoring import segment_quietly
from Testing.standins.dicom_variants import as_image, as_slices, changed, load_slices, save
from tools.reference_data import data_folder

SLICES, SLICE_MM, SHOULDER_SLICES = 2000, 0.9, 50
CONE_BEAM_MM, CONE_BEAM_REACH_MM, CONE_BEAM_NOISE_HU = 0.3, (80, 80, 70), 30
SURFACE_FACES = 5_000_000


def real_ct():
    return data_folder() / "ct" / "head-neck-dicom"


def real_mesh():
    return data_folder() / "meshes" / "dynjaw_jaw_smooth.obj"


def real_scan():
    (read,) = read_specimen(real_ct()).readers.values()
    return read().image


def write_surface_scan(path):
    mesh = trimesh.load_mesh(real_mesh())
    while len(mesh.faces) * 4 < SURFACE_FACES:
        mesh = mesh.subdivide()
    mesh.subdivide(np.arange((SURFACE_FACES - len(mesh.faces)) // 3)).export(path)
    return path


def write_cone_beam(path):
    scan = real_scan()
    box = box_around(bounds(crop_to_content(segment_quietly(scan))).mean(0), np.array(CONE_BEAM_REACH_MM))
    voxels = sitk.GetArrayFromImage(fine := resample_box(scan, box, CONE_BEAM_MM, AIR_HU))
    voxels += np.random.default_rng(0).integers(
        -CONE_BEAM_NOISE_HU, CONE_BEAM_NOISE_HU, voxels.shape, np.int16
    )
    sitk.WriteImage(image_like(fine, voxels), path)
    return path


def write_body(folder):
    """The real head, above its shoulders repeated."""
    slices = load_slices(real_ct())
    image = as_image(slices)
    head = as_slices(resample_box(image, bounds(image), [1, 1, SLICE_MM], AIR_HU), slices[0])
    x, y, z = head[0].ImagePositionPatient
    save(head, folder)
    for below in range(1, SLICES - len(head) + 1):
        mirrored = abs((below + SHOULDER_SLICES) % (2 * SHOULDER_SLICES) - SHOULDER_SLICES)
        moved = changed(head[mirrored], ImagePositionPatient=[x, y, round(z - below * SLICE_MM, 3)])
        save([moved], folder, f"body{below}.dcm")
    return folder
