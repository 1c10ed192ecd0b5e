"""The files of a folder or a zip. A zip is read in place, so no copy of a scan touches the disk."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from inference_core.errors import InputError
from inference_core.formats.conventions import MAX_UNPACKED_BYTES

MAX_FILES = 200_000
# A file without the standard's preamble starts with a tag of group 2 or 8.
_BARE_STARTS = (b"\x02\x00", b"\x08\x00")


@dataclass(frozen=True)
class File:
    name: str  # within the folder or zip
    open: Callable[[], IO[bytes]]

    def is_dicom(self) -> bool:
        with self.open() as stream:
            start = stream.read(132)
        return start[128:] == b"DICM" or start[:2] in _BARE_STARTS


def on_disk(path: Path, folder: Path) -> File:
    return File(path.relative_to(folder).as_posix(), lambda: path.open("rb"))


def in_folder(folder: Path, with_subfolders: bool) -> list[File]:
    paths: list[Path] = []
    for path in filter(Path.is_file, folder.rglob("*") if with_subfolders else folder.iterdir()):
        paths.append(path)
        _check_count(len(paths), folder)
    return [on_disk(path, folder) for path in sorted(paths)]


def in_zip(path: Path) -> list[File]:
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise InputError(f"{path.name} is damaged or cut short ({error}). Copy it again.") from error
    members = sorted(
        (member for member in archive.infolist() if not member.is_dir()), key=lambda member: member.filename
    )
    _check_count(len(members), path)
    # zipfile never unpacks more than a member's stated size.
    if (size := sum(member.file_size for member in members)) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path.name} unpacks to {size / 1e9:.0f} GB; the limit is {MAX_UNPACKED_BYTES / 1e9:.0f} GB. "
            "Zip the head's series alone."
        )
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{path.name} is protected by a password. Unpack it, and give the folder.")
    return [File(member.filename, partial(archive.open, member)) for member in members]


def _check_count(count: int, path: Path) -> None:
    if count > MAX_FILES:
        raise InputError(
            f"{path.name} holds over {MAX_FILES:,} files, the limit. Give one study's folder, or add --each."
        )
