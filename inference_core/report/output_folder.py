"""The folder of `--out`: `results.csv`, a subfolder for each specimen, and what each was made from."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inference_core.leftovers import owned_folder, write_whole
from inference_core.report.results_table import ResultsTable
from inference_core.report.rows import flatten
from inference_core.report.specimen_files import SPECIMEN_FILES

RECORD_FILE = "result.json"
LEDGER = ".mandiblesex"


@dataclass(frozen=True)
class Slot:
    """One specimen's place among the results."""

    stem: str
    identity: str

    @classmethod
    def of(cls, source: Path, part: str = "") -> "Slot":
        """Scans are often all called alike, so their place tells them apart, and `part` those of one file."""
        source = source.parent.resolve() / source.name if source.is_symlink() else source.resolve()
        stem = re.sub(r"\W+", "_", source.name.partition(".")[0])[:60]
        return cls(stem, hashlib.sha256(bytes(source) + os.fsencode(part)).hexdigest())


@dataclass(frozen=True)
class OutputFolder:
    """Earlier results in it are kept, except that a new result replaces its own input's."""

    path: Path
    staging: Path  # where files wait until all of a specimen's are written
    _table: ResultsTable
    _given: frozenset[Path]

    def has(self, slot: Slot) -> bool:
        return (self._folder(slot) / RECORD_FILE).exists()

    def kept(self, slot: Slot, made_from: str) -> Path | None:
        """The folder of an earlier result, if it was made from the same and is whole."""
        folder = self._folder(slot)
        with suppress(OSError, ValueError):
            entry = self._entry(folder)
            if entry.get("made_from") == made_from and all(
                (folder / f).stat().st_size for f in entry["files"]
            ):
                return folder if read_record(folder) else None
        return None

    def add(self, slot: Slot, record: Mapping[str, Any], staged: Path | None, made_from: str | None) -> Path:
        """Move a specimen's files in. The ledger is written last, so a kill leaves it to be done again."""
        folder, files = self._folder(slot), list(staged.iterdir()) if staged else []
        self._note(folder, {"identity": slot.identity})
        folder.mkdir(exist_ok=True)
        for file in (folder / name for name in SPECIMEN_FILES):
            if file.resolve() not in self._given:
                file.unlink(missing_ok=True)
        write_whole(folder / RECORD_FILE, json.dumps(record, indent=2).encode())
        for file in files:
            file.replace(folder / file.name)
        if staged:
            staged.rmdir()
        self._note(
            folder, {"identity": slot.identity, "made_from": made_from, "files": [f.name for f in files]}
        )
        return folder

    def add_row(self, record: Mapping[str, Any], folder: Path) -> None:
        self._table.put(flatten(record) | {"folder": folder.name})

    def _folder(self, slot: Slot) -> Path:
        """Among thousands of one name, two short hashes can coincide."""
        short, long = (self.path / f"{slot.stem}-{slot.identity[:digits]}" for digits in (8, 20))
        return short if self._entry(short).get("identity") in (None, slot.identity) else long

    def _entry(self, folder: Path) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / LEDGER / f"{folder.name}.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return {}

    def _note(self, folder: Path, entry: Mapping[str, Any]) -> None:
        write_whole(self.path / LEDGER / f"{folder.name}.json", json.dumps(entry).encode())


def read_record(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / RECORD_FILE).read_bytes()))


@contextmanager
def output_folder(path: Path, given: Iterable[Path] = ()) -> Iterator[OutputFolder]:
    """A refusal spares the `given` files, which may be an earlier result's, corrected in place."""
    table = ResultsTable(path / "results.csv", path / LEDGER / "results.lock")
    (path / LEDGER).mkdir(parents=True, exist_ok=True)
    with owned_folder(path / LEDGER, ".run-") as staging:
        try:
            yield OutputFolder(path, staging.absolute(), table, frozenset(file.resolve() for file in given))
        finally:
            table.save()
