"""Any input as scans, a mask, a mesh or numbers."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import SimpleITK as sitk
from trimesh import PointCloud, Scene, Trimesh

from inference_core.errors import InputError, refusing_unreadable
from inference_core.formats.dicom.files import on_disk
from inference_core.formats.fingerprints import fingerprint
from inference_core.formats.folders import FORMAT_NAMES, SPECIMEN_SUFFIXES, visible_files
from inference_core.formats.images import IMAGE_READERS, MASK_SUFFIXES, detached_data, is_scan, read_image
from inference_core.formats.masks import Label, select_label
from inference_core.formats.meshes import MESH_SUFFIXES, check_mesh, read_mesh
from inference_core.formats.recorded import Recorded, is_recorded, read_recorded
from inference_core.formats.scans import Scans
from inference_core.formats.stacks import scan_of_image

Source = str | PathLike[str] | sitk.Image | Trimesh | Scene | PointCloud | Scans
Input = Source | Recorded | Mapping[str, Any]


@dataclass(frozen=True)
class Mask:
    image: sitk.Image  # 1 on 0, not empty


def find_specimens(
    path: str | PathLike[str], series: str | int | None = None
) -> dict[str, Source | Recorded]:
    """What `estimate` can be given, by name: each patient of DICOM, or specimen of a sheet or landmark file.

    Any other input is one specimen. Of scans, only headers are read.
    """
    place = Path(path).expanduser()
    with refusing_unreadable(place):
        if place.is_file() and place.name.lower().endswith((*MESH_SUFFIXES, *IMAGE_READERS)):
            return {str(path): place}
        if is_recorded(place) and not place.is_dir():
            found = read_recorded(place)
            return {f"{path} ({name})" if name else str(path): specimen for name, specimen in found.items()}
        if not (place.is_dir() or place.suffix.lower() == ".zip" or on_disk(place, place.parent).is_dicom()):
            raise InputError(f"{place.name} is not a supported file. Give {FORMAT_NAMES}.")
        # Imported here so that other inputs never wait for pydicom.
        from inference_core.formats.dicom.series import find_patients
        from inference_core.formats.dicom.volume import patient_scans

        patients = find_patients(place, None if series is None else str(series))
    if len(patients) == 1:
        return {specimen_name(path, series): patient_scans(patients[0])}
    return {
        f"{path} (patient with series {patient.series[0].label}, in {patient.first_file})": patient_scans(
            patient
        )
        for patient in patients
    }


def as_recorded(source: Input) -> Source | Recorded:
    """Any input that is not numbers stays as it is."""
    if isinstance(source, Mapping):
        return Recorded.of(source)
    if not isinstance(source, str | PathLike) or not is_recorded(path := Path(source).expanduser()):
        return source
    if path.is_dir():
        return source
    first, *others = read_recorded(path).values()
    if others:
        raise InputError(f"{path.name} holds {len(others) + 1} specimens. Take each from find_specimens.")
    return first


def specimen_name(path: str | PathLike[str], series: str | int | None) -> str:
    return str(path) if series is None else f"{path} (series {series})"


def whole_file(source: Source) -> Path | None:
    """The source as a file, if that one file holds the specimen and nothing else."""
    if not isinstance(source, str | PathLike):
        return None
    path = Path(source).expanduser()
    return path if path.is_file() and path.name.lower().endswith((*MESH_SUFFIXES, *MASK_SUFFIXES)) else None


def files_of(path: Path) -> list[Path]:
    """All that the input is read from."""
    if path.is_dir():
        return list(visible_files(path))
    if path.name.lower().endswith(SPECIMEN_SUFFIXES) or is_recorded(path):
        return [path, *filter(None, [detached_data(path)])]
    if path.name.upper() == "DICOMDIR":
        return list(visible_files(path.parent))
    is_dicom = on_disk(path, path.parent).is_dicom()
    return [path, *(filter(Path.is_file, path.parent.iterdir()) if is_dicom else ())]


def content_digest(path: Path) -> str:
    """SHA-256 of all that the input is read from, whatever its name and place."""
    with refusing_unreadable(path):
        if path.suffix.lower() == ".nhdr" and path.is_file():
            return fingerprint(read_image(path, ".nhdr")).sha256
        digests = sorted(fingerprint(file).sha256 for file in files_of(path))
    return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()


def read_specimen(
    source: Source, label: Label | None = None, series: str | int | None = None
) -> Scans | Mask | Trimesh:
    if isinstance(source, str | PathLike):
        specimens = find_specimens(source, series)
        only, *others = specimens.values()
        if isinstance(only, Recorded):
            raise InputError(f"{Path(source).name} holds numbers, where a scan, a mask or a mesh is needed.")
        if others:
            raise InputError(
                f"The input holds CTs of more than one patient: {'; '.join(specimens)}. Choose one with "
                "--series, or take each in turn from find_specimens."
            )
        source = only
    if isinstance(source, str | PathLike):
        source = _read_file(Path(source))
    if isinstance(source, Scene | PointCloud):  # as `trimesh.load` may give
        source = source.to_mesh() if isinstance(source, Scene) else Trimesh()
    if isinstance(source, Trimesh):
        check_mesh(source)
    if not isinstance(source, sitk.Image):
        return source
    if not is_scan(source):
        return Mask(select_label(source, label))
    scan = scan_of_image(source)
    return Scans({"": lambda: scan})


def _read_file(path: Path) -> sitk.Image | Trimesh:
    suffix = next(filter(path.name.lower().endswith, IMAGE_READERS), None)
    with refusing_unreadable(path):
        return read_image(path, suffix) if suffix else read_mesh(path)
