"""NRRD and NIfTI files, and whether an image is a scan or a mask."""

import gzip
import os
import re
import zlib
from io import BufferedIOBase
from pathlib import Path
from threading import Lock

import numpy as np
import SimpleITK as sitk

from inference_core.errors import InputError
from inference_core.formats.conventions import check_voxel_count
from inference_core.formats.masks import has_segments

IMAGE_READERS = {
    ".nrrd": "NrrdImageIO",
    ".nhdr": "NrrdImageIO",
    ".nii": "NiftiImageIO",
    ".nii.gz": "NiftiImageIO",
}
MASK_SUFFIXES = (".nrrd", ".nii", ".nii.gz")
FEW_LABELS = 40
SAMPLED_VOXELS = 2_000_000
DARKEST_TISSUE_HU = -200
_ONE_READER = Lock()  # ITK's NRRD library keeps its errors in a global


def read_image(path: Path, suffix: str) -> sitk.Image:
    reader = sitk.ImageFileReader()
    reader.SetImageIO(IMAGE_READERS[suffix])
    reader.SetFileName(_for_itk(path))
    try:
        with _ONE_READER:
            reader.ReadImageInformation()
            voxel_bytes = sitk.Image([1, 1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
            check_voxel_count(reader.GetSize(), voxel_bytes * reader.GetNumberOfComponents())
            image: sitk.Image = reader.Execute()
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1]
        raise InputError(f"{path.name} is damaged or is not a {suffix} file ({cause}).") from error
    if suffix.startswith(".nii"):
        _check_nifti_is_whole(path, image)
    if not (_nifti_states_spacing(path) if suffix.startswith(".nii") else _nrrd_states_spacing(path)):
        raise InputError(
            f"{path.name} states no voxel spacing, so the bone's size is unknown. Export it again."
        )
    return image


def _for_itk(path: Path) -> str:
    """ITK ends the process on a name that is not Unicode, as old archives have."""
    if re.search("[\ud800-\udfff]", name := str(path)):
        raise InputError(f"The path {name!a} holds letters of an old encoding. Rename it.")
    return name


def detached_data(path: Path) -> Path | None:
    """Where a NRRD header says that its voxels are, if not after it."""
    is_nrrd = path.suffix.lower() in (".nrrd", ".nhdr")
    found = is_nrrd and re.search(rb"(?im)(?:^|\r)data ?file: *(.*)", _nrrd_header(path))
    return path.parent / os.fsdecode(found[1]) if found else None


def _nrrd_states_spacing(path: Path) -> bool:
    """ITK assumes 1 mm without saying so."""
    return bool(re.search(rb"(?im)^(space ?directions:|spacings: *[-\d.])", _nrrd_header(path)))


def _nrrd_header(path: Path) -> bytes:
    with path.open("rb") as file:
        return b"".join(iter(lambda: file.readline().strip() + b"\n", b"\n"))  # up to the blank line


def _nifti_states_spacing(path: Path) -> bool:
    with _open_nifti(path) as file:
        return bool(np.frombuffer(file.read(92), np.uint32)[-3:].all())  # the bits of pixdim[1:4]


def _check_nifti_is_whole(path: Path, image: sitk.Image) -> None:
    """ITK fills in the missing end of a file without saying so."""
    voxel_bytes = image.GetNumberOfPixels() * int(image.GetMetaData("bitpix")) // 8
    try:
        with _open_nifti(path) as file:
            is_whole = file.seek(0, os.SEEK_END) >= float(image.GetMetaData("vox_offset")) + voxel_bytes
    except (EOFError, gzip.BadGzipFile, zlib.error):
        is_whole = False
    if not is_whole:
        raise InputError(f"{path.name} is damaged or cut short. Copy or export it again.")


def _open_nifti(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def sample_voxels(image: sitk.Image) -> sitk.Image:
    """Every so many voxels along each axis."""
    stride = max(round((image.GetNumberOfPixels() / SAMPLED_VOXELS) ** (1 / 3)), 1)
    sample: sitk.Image = image[::stride, ::stride, ::stride]
    return sample


def is_scan(image: sitk.Image) -> bool:
    """Rather than a mask, whose whole-numbered labels are few or lie in even patches."""
    is_layered = image.GetNumberOfComponentsPerPixel() > 1
    if image.GetDimension() != 3 or min(image.GetSize()) < 2 or (is_layered and not has_segments(image)):
        raise InputError(
            "The image is not one 3D volume with one value a voxel. Export a CT, or the mandible's mask."
        )
    if is_layered:
        return False
    voxels = sitk.GetArrayViewFromImage(image)
    lowest, highest = voxels.min(), voxels.max()
    if not np.isfinite([lowest, highest]).all():
        raise InputError("The image holds values that are not numbers. Export it again.")
    if lowest < DARKEST_TISSUE_HU:
        # Some tools leave a mask's background at the value of air.
        return bool(lowest == highest) or any(
            ((plane > lowest) & (plane < highest)).any() for plane in voxels
        )
    rows = voxels[:: 1 + len(voxels) // 64, :: 1 + voxels.shape[1] // 64]
    values = np.unique(rows)
    changes = (rows[..., 1:] != rows[..., :-1])[rows[..., 1:] != lowest]
    return bool(len(values) > FEW_LABELS and (np.any(values % 1) or changes.mean() > 0.3))


def write_image(image: sitk.Image, path: Path) -> None:
    try:
        sitk.WriteImage(image, _for_itk(path), useCompression=True, compressionLevel=1)
    except RuntimeError as error:
        raise OSError(f"Cannot write {path}: {str(error).strip().splitlines()[-1]}") from error
