"""NRRD and NIfTI files, and whether an image is a scan or a mask."""

import gzip
import os
import re
import zlib
from collections.abc import Mapping
from io import BufferedIOBase
from pathlib import Path
from threading import Lock

import numpy as np
import SimpleITK as sitk

from inference_core.errors import InputError
from inference_core.formats.conventions import check_voxel_count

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
    reader.SetFileName(str(path))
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


def _nrrd_states_spacing(path: Path) -> bool:
    """ITK assumes 1 mm without saying so."""
    with path.open("rb") as file:
        header = b"".join(iter(lambda: file.readline().strip() + b"\n", b"\n"))  # up to the blank line
    return bool(re.search(rb"(?im)^(space ?directions:|spacings: *[-\d.])", header))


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
    if image.GetDimension() != 3 or image.GetNumberOfComponentsPerPixel() != 1 or min(image.GetSize()) < 2:
        raise InputError(
            "The image is not one 3D volume with one value a voxel. "
            "From a segmentation with overlapping segments, export the mandible alone."
        )
    voxels = sitk.GetArrayViewFromImage(image)
    lowest = voxels.min()
    if not np.isfinite([lowest, voxels.max()]).all():
        raise InputError("The image holds values that are not numbers. Export it again.")
    if lowest < DARKEST_TISSUE_HU:
        return True
    rows = voxels[:: 1 + len(voxels) // 64, :: 1 + voxels.shape[1] // 64]
    values = np.unique(rows)
    changes = (rows[..., 1:] != rows[..., :-1])[rows[..., 1:] != lowest]
    return bool(len(values) > FEW_LABELS and (np.any(values % 1) or changes.mean() > 0.3))


def select_label(image: sitk.Image, label: int | None) -> sitk.Image:
    """The mandible as 1 on 0: the given label, else the segment of that name, else the only label."""
    voxels = sitk.GetArrayViewFromImage(image)
    labels = np.unique(voxels[voxels != 0])
    if np.any(labels % 1):
        raise InputError("The image is neither a CT nor a mask of whole-numbered labels. Export it again.")
    if not len(labels):
        raise InputError("The mask is empty. Give a mask of the mandible.")
    if label is None:
        label = int(labels[0]) if len(labels) == 1 else _label_named_mandible(image)
    if label is None or label not in labels:
        listed = ", ".join(str(int(value)) for value in labels)
        raise InputError(f"The mask holds the labels {listed}. Say which is the mandible with --label.")
    mask: sitk.Image = sitk.Equal(image, label)
    name_labels(mask, {1: "Mandible"})
    return mask


def _label_named_mandible(image: sitk.Image) -> int | None:
    for key in image.GetMetaDataKeys():
        if re.fullmatch(r"Segment\d+_Name", key) and image.GetMetaData(key).lower() == "mandible":
            value_key = key.replace("Name", "LabelValue")
            return int(image.GetMetaData(value_key)) if image.HasMetaDataKey(value_key) else None
    return None


def name_labels(mask: sitk.Image, names: Mapping[int, str]) -> None:
    """Attach the names as Slicer's segment fields, which NRRD files keep."""
    mask.SetMetaData("Segmentation_ReferenceImageExtentOffset", "0 0 0")
    extent = " ".join(f"0 {size - 1}" for size in mask.GetSize())
    for index, (value, name) in enumerate(sorted(names.items())):
        fields = {"ID": f"Segment_{value}", "Name": name, "LabelValue": value, "Layer": 0, "Extent": extent}
        for field, content in fields.items():
            mask.SetMetaData(f"Segment{index}_{field}", str(content))


def write_image(image: sitk.Image, path: Path) -> None:
    try:
        sitk.WriteImage(image, path, useCompression=True, compressionLevel=1)
    except RuntimeError as error:
        raise OSError(f"Cannot write {path}: {str(error).strip().splitlines()[-1]}") from error
