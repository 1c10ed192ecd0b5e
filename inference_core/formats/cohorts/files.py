"""The file that a table's cell means."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from inference_core.errors import InputError
from inference_core.formats.folders import SPECIMEN_SUFFIXES, visible_files


def without_suffix(name: str) -> str:
    suffix = next(filter(name.lower().endswith, (".seg.nrrd", *SPECIMEN_SUFFIXES)), "")
    return name[: len(name) - len(suffix)]


class FileFinder:
    """Sheets often leave out the extension or the folder, or hold the paths of another computer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, cell: str) -> Path:
        """Where nothing matches, the path as it was written."""
        written = PurePosixPath(cell.replace("\\", "/"))
        if (path := self._folder / written).exists():
            return path
        found = {
            candidate
            for candidate in self._by_name.get(_key(written.name), ())
            if _folders_agree(candidate.relative_to(self._folder).parts[:-1], written.parts[:-1])
        }
        if len(found) > 1:
            names = ", ".join(sorted(str(path.relative_to(self._folder)) for path in found))
            raise InputError(f"{cell!r} could be any of {names}. Write its folder and extension.")
        return next(iter(found), path)

    @cached_property
    def _by_name(self) -> dict[str, set[Path]]:
        paths = defaultdict(set)
        for file in visible_files(self._folder):
            if file.name.lower().endswith(SPECIMEN_SUFFIXES):
                paths[_key(file.name)].add(file)
                paths[_key(without_suffix(file.name))].add(file)
            elif file.parent != self._folder:  # perhaps of DICOM
                paths[_key(file.parent.name)].add(file.parent)
        return paths


def _folders_agree(real: Sequence[str], written: Sequence[str]) -> bool:
    """As far up as both go: another site's file of the same name is another person's."""
    return all(_key(one) == _key(other) for one, other in zip(real[::-1], written[::-1], strict=False))


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
