"""The inputs in a folder that holds many people."""

import os
from collections.abc import Iterator
from pathlib import Path

from inference_core.errors import InputError
from inference_core.formats.dicom.files import on_disk
from inference_core.formats.images import IMAGE_READERS
from inference_core.formats.meshes import MESH_SUFFIXES

SPECIMEN_SUFFIXES = (*MESH_SUFFIXES, *IMAGE_READERS, ".zip")
FORMAT_NAMES = "DICOM, its zip, NRRD, NIfTI, STL, PLY, OBJ or GLB"


def inputs_in(folder: Path) -> list[Path]:
    """Each mesh, image and zip at any depth, and each subfolder with DICOM. Saved results are left out.

    Subfolders are kept apart because anonymised patients often share one ID.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    files, with_dicom = [], set()
    for file in visible_files(folder):
        subfolder = folder.joinpath(*file.parent.relative_to(folder).parts[:1])
        if file.name.lower().endswith(SPECIMEN_SUFFIXES):
            files.append(file)
        elif subfolder not in with_dicom and _may_be_dicom(file):
            with_dicom.add(subfolder)
    if not (files or with_dicom):
        raise InputError(f"{folder} holds no {FORMAT_NAMES}.")
    return sorted([*files, *([folder] if folder in with_dicom else with_dicom)])


def visible_files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, subfolders, names in os.walk(folder, onerror=refuse):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if "result.json" not in names:
            yield from (Path(parent, name) for name in names if not name.startswith("."))


def _may_be_dicom(file: Path) -> bool:
    try:
        return file.is_file() and on_disk(file, file.parent).is_dicom()
    except OSError:
        return True  # reading it then gives a row with the cause
