"""Specimens that come as numbers: the rows of a sheet, and landmark files."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from inference_core.errors import InputError, refusing_unreadable
from inference_core.formats import landmark_formats
from inference_core.formats.headings import HEADINGS, measurement_of, plain_heading
from inference_core.formats.points import Points, named
from inference_core.formats.tables import MAX_BYTES, TABLE_SUFFIXES, Cells, Table, read_tables

RECORDED_SUFFIXES = (*landmark_formats.READERS, *TABLE_SUFFIXES)
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


@dataclass(frozen=True)
class Recorded:
    """It is checked when it is measured, so that one bad row spoils no other."""

    typed: tuple[tuple[str, float | str | None], ...] = ()
    points: Points = field(default_factory=dict)
    age: str = ""
    unknown: tuple[str, ...] = ()  # the headings of other columns with numbers

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Recorded":
        """Measurements by name, or positions by landmark."""
        if any(np.ndim(value) for value in given.values()):
            return cls(points=named(list(map(str, given)), list(given.values())))
        return cls(tuple(given.items()))


def is_recorded(path: Path) -> bool:
    return path.name.lower().endswith(RECORDED_SUFFIXES)


def read_recorded(path: Path) -> dict[str, Recorded]:
    """By name, which is empty where a file is of one specimen."""
    if (landmarks := _from_text(path)) is not None:
        found = {name: Recorded(points=points) for name, points in landmarks.items()}
    else:
        if not (tables := read_tables(path, _is_header)):
            raise InputError(
                f"{path.name} has no header that names measurements, such as GOL and ZYB, or a landmark with "
                "its x, y and z. A sheet has one row for each specimen."
            )
        found = {
            ", ".join(filter(None, [sheet if len(tables) > 1 else "", name])): specimen
            for sheet, table in tables.items()
            for name, specimen in _specimens(table, path)
        }
    if not any(specimen.typed or specimen.points for specimen in found.values()):
        raise InputError(f"{path.name} holds no specimen.")
    return found


def holds_landmarks(path: Path) -> bool:
    """One that cannot be read may, so that it gets its refusal."""
    if not is_recorded(path) or path.suffix.lower() not in TABLE_SUFFIXES:
        return is_recorded(path)
    with suppress(InputError):
        return _from_text(path) is not None or bool(read_tables(path, landmark_formats.has_coordinates))
    return True


def _from_text(path: Path) -> dict[str, Points] | None:
    """None for a table."""
    suffix = next(filter(path.name.lower().endswith, (*landmark_formats.READERS, ".txt")), None)
    if suffix is None:
        return None
    with refusing_unreadable(path), _refusing_damaged(path):
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES // 10**6} MB, the limit")
        text = path.read_text(encoding="utf-8-sig")
        if suffix != ".txt":
            return landmark_formats.READERS[suffix](text)
        return landmark_formats.from_morphologika(text) if "[individuals]" in text.lower() else None


@contextmanager
def _refusing_damaged(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as that.") from None
    except (ValueError, LookupError, TypeError, AttributeError, csv.Error) as error:
        cause = "a part of it is missing" if isinstance(error, LookupError) else error
        raise InputError(f"Cannot read {path.name} as landmarks: {cause}.") from None


def _is_header(cells: Cells) -> bool:
    has_values = any(map(_NUMBER.fullmatch, cells))
    return landmark_formats.has_coordinates(cells) or (any(map(measurement_of, cells)) and not has_values)


def _specimens(table: Table, path: Path) -> Iterator[tuple[str, Recorded]]:
    if landmark_formats.has_coordinates(table.header):
        with _refusing_damaged(path):
            found = landmark_formats.from_table(table)
        yield from ((name, Recorded(points=points)) for name, points in found.items())
        return
    plain, keys = list(map(plain_heading, table.header)), list(map(measurement_of, table.header))
    known = {heading for headings in HEADINGS.values() for heading in headings}
    for number, cells in table.rows.items():
        row = {heading: cell for heading, cell in zip(plain[::-1], cells[::-1], strict=True) if cell}
        typed = tuple((key, cell) for key, cell in zip(keys, cells, strict=True) if key)
        titles = (*HEADINGS["id"], *HEADINGS["person"], *HEADINGS["file"], "name", "")
        name = next(filter(None, map(row.get, titles)), "")
        unknown = tuple(
            heading
            for heading, role, key, cell in zip(table.header, plain, keys, cells, strict=True)
            if heading and not key and role not in known and _NUMBER.fullmatch(cell)
        )
        age = next(filter(None, map(row.get, HEADINGS["age"])), "")
        yield f"row {number}{f': {name}' * bool(name)}", Recorded(typed, {}, age, unknown)
