"""The file that a table's cell means."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from inference_core.errors import InputError
from inference_core.formats.folders import SPECIMEN_SUFFIXES
from inference_core.formats.recorded import RECORDED_SUFFIXES

SEARCH_DEPTH = 3


def without_suffix(name: str) -> str:
    suffix = next(filter(name.lower().endswith, (".seg.nrrd", *SPECIMEN_SUFFIXES, *RECORDED_SUFFIXES)), "")
    return name[: len(name) - len(suffix)]


def is_there(path: Path) -> bool:
    """`Path.exists` raises on a name that is too long, or in a folder that may not be read."""
    return os.path.exists(path)  # noqa: PTH110


class FileFinder:
    """Sheets often leave out the extension or the folder, or hold the paths of another computer."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, cell: str) -> Path:
        """Where nothing matches, the path as it was written."""
        written = PurePosixPath(cell.replace("\\", "/"))
        path = self.folder / written
        if is_there(path) and path.is_file():
            return path
        found = [
            candidate
            for candidate in self._by_name.get(name_key(written.name), ())
            if _folders_agree(candidate.relative_to(self.folder).parts[:-1], written.parts[:-1])
            and (candidate.is_relative_to(path) or not is_there(path))
        ]
        found = list(filter(Path.is_file, found)) or found  # a folder is one of DICOM
        if len(found) > 1:
            names = ", ".join(sorted(str(path.relative_to(self.folder)) for path in found))
            raise InputError(f"{cell!r} could be any of {names}. Write its folder and extension.")
        return next(iter(found), path)

    def are_names(self, cells: Sequence[str]) -> bool:
        """Whether most of the cells each name a file of their own."""
        names = {name_key(cell.replace("\\", "/").rpartition("/")[2]) for cell in cells}
        return len(names & self._by_name.keys()) > len(cells) / 2

    @cached_property
    def _by_name(self) -> dict[str, set[Path]]:
        paths = defaultdict(set)
        for depth in range(1, SEARCH_DEPTH + 1):
            for path in self.folder.glob("/".join(["[!.]*"] * depth)):
                if path.name.lower().endswith(SPECIMEN_SUFFIXES) or (is_there(path) and path.is_dir()):
                    paths[name_key(path.name)].add(path)
                    paths[name_key(without_suffix(path.name))].add(path)
        return paths


def _folders_agree(real: Sequence[str], written: Sequence[str]) -> bool:
    """As far up as both go: another site's file of the same name is another person's."""
    return all(
        name_key(one) == name_key(other) for one, other in zip(real[::-1], written[::-1], strict=False)
    )


def name_key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
