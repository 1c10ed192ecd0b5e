"""The folder of `--out`: `results.csv`, and a subfolder of files for each specimen."""

import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.drafts import write_draft
from inference_core.formats.images import write_image
from inference_core.formats.landmarks import write_markups
from inference_core.formats.meshes import write_vtk
from inference_core.leftovers import write_whole
from inference_core.report.rows import FIRST_COLUMNS, columns_of, flatten
from inference_core.report.sign_off import SignOff
from inference_core.results import Estimate, Measured

_SPECIMEN_FILES = (
    "result.json",
    "mask.seg.nrrd",
    "draft.npz",
    "surface.vtk",
    "landmarks.mrk.json",
    "saliency.png",
    "report.html",
)


class OutputFolder:
    """Earlier results in it are kept, except that a new result replaces its own input's."""

    def __init__(self, path: Path, sign_off: SignOff | None = None, given: Iterable[Path] = ()) -> None:
        """A refusal spares the `given` files, which may be an earlier result's, corrected in place."""
        path.mkdir(parents=True, exist_ok=True)
        self.path, self._sign_off = path, sign_off or SignOff()
        self._given = {file.resolve() for file in given}
        self._table = path / "results.csv"
        self._rows: dict[str, dict[str, Any]] = {}
        if self._table.exists():
            self._read_table()

    def add(self, source: Path, record: Mapping[str, Any], result: Measured | None, part: str = "") -> Path:
        """Save one specimen's result, and return its subfolder. `part` tells those of one source apart."""
        # Scans are often all called alike, so their place tells them apart.
        source = source.resolve()
        stem = re.sub(r"\W+", "_", source.name.partition(".")[0])[:60]
        folder = self.path / f"{stem}-{hashlib.sha256(bytes(source) + os.fsencode(part)).hexdigest()[:8]}"
        folder.mkdir(exist_ok=True)
        json_file, mask, draft, surface, landmarks, picture, report = files = [
            folder / name for name in _SPECIMEN_FILES
        ]
        for file in files:
            if file.resolve() not in self._given:
                file.unlink(missing_ok=True)
        if result and result.mask is not None:
            write_image(result.mask if result.structures is None else result.structures, mask)
        if result and result.draft:
            write_draft(result.draft, draft)
        if result and result.surface is not None:
            write_vtk(result.surface, _saliency_maps(result), surface)
            write_markups(result.landmarks, landmarks)
        if isinstance(result, Estimate):
            self._write_pages(result, picture, report)
        json_file.write_text(json.dumps(record, indent=2), encoding="utf-8")
        self._rows[folder.name] = flatten(record) | {"folder": folder.name}
        write_table(self._rows.values(), self._table)
        return folder

    def _write_pages(self, estimate: Estimate, picture: Path, report: Path) -> None:
        # Imported here so that measuring never waits for matplotlib.
        from inference_core.report.case_report import render_report
        from inference_core.report.pictures import Pictures

        pictures = Pictures(estimate)
        if summary := pictures.summary():
            summary.savefig(picture, dpi=110)
        report.write_bytes(render_report(estimate, pictures, self._sign_off))

    def _read_table(self) -> None:
        try:
            with self._table.open(newline="", encoding="utf-8-sig") as file:
                reader = csv.DictReader(file)
                rows = list(reader)
                self._rows = {row.get("folder", ""): row for row in rows}
                is_ours = list(reader.fieldnames or [])[: len(FIRST_COLUMNS)] == FIRST_COLUMNS
        except (UnicodeDecodeError, csv.Error):
            is_ours = False
        if not is_ours or len(self._rows) != len(rows) or any(None in row for row in rows):
            raise InputError(
                f"{self._table} was written or changed by another program. Choose another folder."
            )


def write_table(
    rows: Collection[Mapping[str, Any]], path: Path, first: Iterable[str] = FIRST_COLUMNS
) -> None:
    writer = csv.DictWriter(text := io.StringIO(), columns_of(rows, first))
    writer.writeheader()
    writer.writerows(rows)
    # The byte-order mark makes Excel read accents correctly.
    write_whole(path, text.getvalue().encode("utf-8-sig", "backslashreplace"))


def _saliency_maps(result: Measured) -> dict[str, Floats]:
    if isinstance(result, Estimate) and result.saliency is not None and result.signed_saliency is not None:
        return {"Saliency": result.saliency, "SignedSaliency": result.signed_saliency}
    return {}
