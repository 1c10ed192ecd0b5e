"""Any input as a scan, a mask or a mesh."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import SimpleITK as sitk
from trimesh import Trimesh

from inference_core.errors import InputError
from inference_core.formats.images import IMAGE_READERS, is_ct, read_image, select_label
from inference_core.formats.meshes import MESH_SUFFIXES, check_mesh, read_mesh

Source = str | PathLike[str] | sitk.Image | Trimesh


@dataclass(frozen=True)
class Scan:
    image: sitk.Image  # Hounsfield units
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mask:
    image: sitk.Image  # 1 on 0, not empty


def read_specimen(source: Source, label: int | None = None) -> Scan | Mask | Trimesh:
    notes: list[str] = []
    if not isinstance(source, sitk.Image | Trimesh):
        try:
            source, notes = _read_path(Path(source).expanduser())
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror}.") from error
    if isinstance(source, Trimesh):
        check_mesh(source)
        return source
    return Scan(source, tuple(notes)) if is_ct(source) else Mask(select_label(source, label))


def _read_path(path: Path) -> tuple[sitk.Image | Trimesh, list[str]]:
    name = path.name.lower()
    if path.is_file():
        if name.endswith(MESH_SUFFIXES):
            return read_mesh(path), []
        if suffix := next(filter(name.endswith, IMAGE_READERS), None):
            return read_image(path, suffix), []

    from pydicom.misc import is_dicom

    from inference_core.formats.dicom import read_dicom

    if path.is_dir() or is_dicom(path):
        return read_dicom(path.parent if name == "dicomdir" else path)
    raise InputError(f"{path.name} is not a supported file. Give DICOM, NRRD, NIfTI, STL, PLY or OBJ.")
