"""The landmark files of Checkpoint, NTSYS, Morphologika and Slicer, and tables of coordinates.

A reader gives each specimen's points by its name, which is empty where a file is of one specimen. Only
distances are taken from them, so LPS and RAS need no telling apart.
"""

import csv
import json
import re
from collections.abc import Callable, Sequence

import numpy as np

from inference_core.errors import InputError
from inference_core.formats.points import MISSING, Points, named, position, standard_names
from inference_core.formats.tables import Cells, Table

SPECIMEN_HEADINGS = ("id", "specimen", "specimenid", "individual", "person", "skull", "filename", "file")
_LANDMARK_HEADINGS = ("landmark", "name", "label", "point", "lm", "#")
_AXES = ("xyz", "lps", "ras")
_FCSV_LABEL, _FCSV_STATUS, _FCSV_DEFINED = 11, 14, "2"


def _from_nts(text: str) -> dict[str, Points]:
    header, *lines = (line for line in text.splitlines() if line.strip() and line.strip()[0] not in "\"'")
    form = r"\s*1\s+(\d+)([lbe]?)\s+(\d+)([lbe]?)\s+(?:0|1\s+(\S+))(?:\s+dim\s*=\s*(\d))?\s*"
    if not (match := re.fullmatch(form, header.lower())):
        raise ValueError("its header is not like 1 1 141 1 9999 Dim=3")
    rows, columns, words = int(match[1]), int(match[3]), " ".join(lines).split()
    if match[6] not in (None, "3") or columns % 3:
        raise ValueError("its points are not 3D")
    labels = words[:rows] if match[2] in ("l", "b") else []
    words = words[len(labels) + columns * bool(match[4]) :]
    if match[2] == "e":  # each row starts with its label
        labels = words[:: columns + 1]
        del words[:: columns + 1]
    _check_count(len(words), rows * columns, "numbers")
    cells = np.array(["" if _is_code(word, match[5]) else word for word in words]).reshape(rows, -1, 3)
    if columns == 3:
        return {"": named(labels or [""] * rows, list(cells))}
    return _by_name(labels, [named([""] * len(each), each) for each in cells])


def _is_code(word: str, code: str | None) -> bool:
    return code is not None and word.lower() != "na" and float(word.replace(",", ".")) == float(code)


def _from_pts(text: str) -> dict[str, Points]:
    _version, count, *lines = filter(str.strip, text.splitlines())
    _check_count(len(lines), int(count), "landmarks")
    rows = [line.split() for line in lines]
    if min(map(len, rows)) < 4:
        raise ValueError("a line lacks a name and three coordinates")
    return {"": named([" ".join(row[:-3]) for row in rows], [row[-3:] for row in rows])}


def from_morphologika(text: str) -> dict[str, Points]:
    _, *parts = re.split(r"^\s*\[(\w+)\]", re.sub(r"'.*", "", text), flags=re.MULTILINE)
    sections = {name.lower(): body for name, body in zip(parts[::2], parts[1::2], strict=True)}
    people, count, words = (
        int(sections["individuals"]),
        int(sections["landmarks"]),
        sections["rawpoints"].split(),
    )
    if int(sections["dimensions"]) != 3:
        raise ValueError("its points are not 3D")
    _check_count(len(words), people * count * 3, "numbers")
    labels = [line.strip() for line in sections.get("names", "").splitlines() if line.strip()]
    return _by_name(labels, [named([""] * count, each) for each in np.reshape(words, (people, count, 3))])


def _from_markups(text: str) -> dict[str, Points]:
    points = [point for markup in json.loads(text)["markups"] for point in markup["controlPoints"]]
    places = [
        point.get("position", MISSING) if point.get("positionStatus", "defined") == "defined" else MISSING
        for point in points
    ]
    return {"": named([point.get("label", "") for point in points], places)}


def _from_fcsv(text: str) -> dict[str, Points]:
    rows = list(csv.reader(line for line in text.splitlines() if line.strip() and line[0] != "#"))
    places = [row[1:4] if row[_FCSV_STATUS:][:1] in ([], [_FCSV_DEFINED]) else MISSING for row in rows]
    return {"": named([row[_FCSV_LABEL] for row in rows], places)}


READERS: dict[str, Callable[[str], dict[str, Points]]] = {
    ".nts": _from_nts,
    ".pts": _from_pts,
    ".mrk.json": _from_markups,
    ".fcsv": _from_fcsv,
}


def has_coordinates(header: Cells) -> bool:
    plain = _plain(header)
    return any(set(axes) <= set(plain) for axes in _AXES) and any(
        name in plain for name in _LANDMARK_HEADINGS
    )


def specimen_column(header: Cells) -> int | None:
    plain = _plain(header)
    return next((plain.index(name) for name in SPECIMEN_HEADINGS if name in plain), None)


def from_table(table: Table) -> dict[str, Points]:
    """One row a landmark. A specimen without a row for one lacks it."""
    header, owner = _plain(table.header), specimen_column(table.header)
    label = next(name for name in _LANDMARK_HEADINGS if name in header)
    axes = next(axes for axes in _AXES if set(axes) <= set(header))
    rows = {number: dict(zip(header, cells, strict=True)) for number, cells in table.rows.items()}
    labels = [row[label] for row in rows.values()]
    if owner is None:
        return {"": named(labels, [_place(row, axes) for row in rows.values()])}
    names = dict(zip(distinct := list(dict.fromkeys(labels)), standard_names(distinct), strict=True))
    found: dict[str, Points] = {}
    for number, row in rows.items():
        if not (row[header[owner]] and row[label]):
            raise InputError(f"Row {number} does not name both its specimen and its landmark.")
        points, name = found.setdefault(row[header[owner]], {}), names[row[label]]
        if name in points:
            raise InputError(f"Row {number} gives the landmark {row[label]} of its specimen a second time.")
        points[name] = position(_place(row, axes), f"in row {number}")
    return {specimen: dict.fromkeys(names.values(), MISSING) | points for specimen, points in found.items()}


def _place(row: dict[str, str], axes: str) -> list[str]:
    """Checkpoint has a column of types, and Slicer one that says whether the point is defined."""
    is_missing = row.get("type", "").lower() == "missing" or row.get("defined") == "0"
    return [""] * 3 if is_missing else [row[axis] for axis in axes]


def _plain(header: Cells) -> Cells:
    return [re.sub(r"[^a-z#]|(?<=[(\[_ ])mm\b", "", cell.lower()) for cell in header]


def _check_count(found: int, stated: int, what: str) -> None:
    if found != stated:
        raise ValueError(f"it holds {found} {what} where its header says {stated}")


def _by_name(labels: Sequence[str], specimens: Sequence[Points]) -> dict[str, Points]:
    if labels and not len(set(labels)) == len(labels) == len(specimens):
        raise ValueError("it does not name each specimen once")
    counted = [""] if len(specimens) == 1 else map(str, range(1, len(specimens) + 1))
    return dict(zip(labels or counted, specimens, strict=True))
