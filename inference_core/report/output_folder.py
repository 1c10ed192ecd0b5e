"""The folder of `--out`: `results.csv`, and a subfolder of files for each specimen."""

import csv
import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inference_core.errors import InputError
from inference_core.formats.images import write_image
from inference_core.formats.landmarks import write_markups
from inference_core.formats.meshes import write_vtk
from inference_core.results import Estimate

_FIRST_COLUMNS = ["input", "status", "sex", "p_female", "folder"]
_SPECIMEN_FILES = ("result.json", "mask.seg.nrrd", "surface.vtk", "landmarks.mrk.json", "saliency.png")


class OutputFolder:
    """Earlier results in it are kept, except that a new result replaces its own input's."""

    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._table = path / "results.csv"
        self._rows: dict[str, dict[str, Any]] = {}
        if self._table.exists():
            self._read_table()

    def add(self, source: Path, record: Mapping[str, Any], estimate: Estimate | None, part: str = "") -> Path:
        """Save one specimen's result, and return its subfolder. `part` tells those of one source apart."""
        # Scans are often all called alike, so their place tells them apart.
        source = source.resolve()
        stem = re.sub(r"\W+", "_", source.name.partition(".")[0])[:60]
        folder = self.path / f"{stem}-{hashlib.sha256(bytes(source) + os.fsencode(part)).hexdigest()[:8]}"
        folder.mkdir(exist_ok=True)
        result, mask, surface, landmarks, picture = files = [folder / name for name in _SPECIMEN_FILES]
        for file in files:
            file.unlink(missing_ok=True)
        if estimate is not None:
            from inference_core.report.picture import save_saliency_picture

            if estimate.mask is not None:
                write_image(estimate.mask, mask)
            write_vtk(estimate.surface, estimate.saliency, surface)
            write_markups(estimate.landmarks, landmarks)
            save_saliency_picture(estimate, picture)
        result.write_text(json.dumps(record, indent=2), encoding="utf-8")
        self._rows[folder.name] = _flatten(record) | {"folder": folder.name}
        self._write_table()
        return folder

    def _read_table(self) -> None:
        try:
            with self._table.open(newline="", encoding="utf-8-sig") as file:
                reader = csv.DictReader(file)
                rows = list(reader)
                self._rows = {row.get("folder", ""): row for row in rows}
                is_ours = list(reader.fieldnames or [])[: len(_FIRST_COLUMNS)] == _FIRST_COLUMNS
        except (UnicodeDecodeError, csv.Error):
            is_ours = False
        if not is_ours or len(self._rows) != len(rows) or any(None in row for row in rows):
            raise InputError(
                f"{self._table} was written or changed by another program. Choose another folder."
            )

    def _write_table(self) -> None:
        columns = dict.fromkeys([*_FIRST_COLUMNS, *(key for row in self._rows.values() for key in row)])
        unfinished = self._table.with_suffix(".part")
        # The byte-order mark makes Excel read accents correctly.
        with unfinished.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file:
            writer = csv.DictWriter(file, list(columns))
            writer.writeheader()
            writer.writerows(self._rows.values())
        unfinished.replace(self._table)


def _flatten(record: Mapping[str, Any]) -> dict[str, Any]:
    row = dict(record)
    row |= zip(("interval_low", "interval_high"), row.pop("interval", ()), strict=False)
    row |= {f"typicality_{sex}": value for sex, value in row.pop("typicality", {}).items()}
    row |= row.pop("measurements", {})
    row["warnings"] = " ".join(row.pop("warnings", ()))
    return {column: _as_text(value) if isinstance(value, str) else value for column, value in row.items()}


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
