"""The inputs in a folder that holds many people."""

import os
from collections.abc import Iterator
from pathlib import Path

from inference_core.errors import InputError
from inference_core.formats.dicom.files import on_disk
from inference_core.formats.images import IMAGE_READERS
from inference_core.formats.meshes import MESH_SUFFIXES
from inference_core.formats.recorded import holds_landmarks

SPECIMEN_SUFFIXES = (*MESH_SUFFIXES, *IMAGE_READERS, ".zip")
FORMAT_NAMES = "DICOM, its zip, NRRD, NIfTI, STL, PLY, OBJ, GLB or landmarks"
# These are listed, and then refused, so that no specimen goes missing without a word.
_UNREAD_SUFFIXES = (".vtk", ".vtp", ".mha", ".mhd", ".gltf", ".3mf", ".off", ".wrl", ".fbx", ".7z", ".rar")


def inputs_in(folder: Path, each: bool = True) -> list[Path]:
    """Each mesh, image and zip at any depth, and the folders of DICOM. Saved results are left out.

    Landmark files count only where there is none of those, as they often lie beside their meshes.

    With `each`, the DICOM of every subfolder is kept apart, as anonymised patients often share one ID.
    Without it, the folder may turn out to be one scan.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    files, unreadable, others = list[Path](), list[Path](), 0
    first_dicom: dict[Path, Path] = {}  # by its folder
    for file in visible_files(folder, unreadable):
        if file.name.lower().endswith((*SPECIMEN_SUFFIXES, *_UNREAD_SUFFIXES)):
            files.append(file)
            continue
        others += 1
        if file.parent not in first_dicom and _may_be_dicom(file):
            first_dicom[file.parent] = file
    if not (files or first_dicom):
        files = list(filter(holds_landmarks, visible_files(folder, [])))
    if not (files or unreadable or first_dicom):
        raise InputError(f"{folder} holds no {FORMAT_NAMES}.")
    if not first_dicom:
        return sorted([*files, *unreadable])
    if folder in first_dicom and others > len(files) and not each:
        return [folder]
    # Imported here so that other inputs never wait for pydicom.
    from inference_core.formats.dicom.subfolders import scan_folders

    return sorted([*files, *unreadable, *scan_folders(folder, first_dicom, each, bool(files))])


def visible_files(folder: Path, unreadable: list[Path] | None = None) -> Iterator[Path]:
    """A subfolder that cannot be read is refused, or added to `unreadable`."""

    def on_error(error: OSError) -> None:
        if unreadable is None:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.")
        unreadable.append(Path(error.filename))

    for parent, subfolders, names in os.walk(folder, onerror=on_error, followlinks=True):
        place = Path(parent)
        subfolders[:] = [name for name in subfolders if not (name.startswith(".") or _loops(place / name))]
        if not ("result.json" in names and _is_our_result(place / "result.json")):
            yield from (place / name for name in sorted(names) if not name.startswith("."))


def _loops(folder: Path) -> bool:
    """A link to a folder above it."""
    if not os.path.islink(folder):  # noqa: PTH114, as pathlib raises where it may not look
        return False
    target = folder.resolve()
    return any(above.resolve().is_relative_to(target) for above in folder.absolute().parents)


def _is_our_result(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            return b'"format_version"' in stream.read(30)
    except OSError:
        return False


def _may_be_dicom(file: Path) -> bool:
    try:
        return file.is_file() and on_disk(file, file.parent).is_dicom()
    except OSError:
        return True  # reading it then gives a row with the cause
