"""The table in a CSV file or a workbook, as text."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from inference_core.errors import InputError, refusing_unreadable

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
MAX_ROWS = 50_000
MAX_BYTES = 50_000_000
_HEADER_ROWS = 30  # titles and notes may stand above it

Cells = list[str]


@dataclass(frozen=True)
class Table:
    header: Cells
    rows: dict[int, Cells]  # by the number that a spreadsheet shows; each is as long as the header


def read_tables(path: Path, is_header: Callable[[Cells], bool], sheet: str | None = None) -> dict[str, Table]:
    """By sheet, of those with a header near the top."""
    with refusing_unreadable(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is over {MAX_BYTES // 10**6} MB, the limit for a table.")
        is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
        grids = _from_workbook(path, sheet) if is_workbook else {"": _from_text(path, is_header)}
    starts = {name: _header_index(grid, is_header) for name, grid in grids.items()}
    return {name: _table(grids[name], start, path) for name, start in starts.items() if start is not None}


def _table(grid: list[Cells], start: int, path: Path) -> Table:
    header = grid[start]
    rows = {
        number: [*cells, *[""] * len(header)][: len(header)]
        for number, cells in enumerate(grid[start:], 1 + start)
        if any(cells) and cells != header
    }
    if len(rows) > MAX_ROWS:
        raise _too_long(path)
    for number in rows:
        if any(grid[number - 1][len(header) :]):
            raise InputError(
                f"Row {number} of {path.name} has more cells than the header. Put a value that holds the "
                "separator, such as a decimal comma, in quotes."
            )
    return Table(header, rows)


def _too_long(path: Path) -> InputError:
    return InputError(f"{path.name} has too many rows; the limit is {MAX_ROWS:,}.")


def _header_index(grid: Sequence[Cells], is_header: Callable[[Cells], bool]) -> int | None:
    return next((index for index, cells in enumerate(grid[:_HEADER_ROWS]) if is_header(cells)), None)


def _from_text(path: Path, is_header: Callable[[Cells], bool]) -> list[Cells]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.") from error

    def split(lines: str, separator: str, strict: bool) -> list[Cells]:
        reader = csv.reader(io.StringIO(lines), delimiter=separator, skipinitialspace=True, strict=strict)
        grid, filled = [], 0
        for cells in reader:
            grid.append(list(map(_as_text, cells)))
            if (filled := filled + any(grid[-1])) > 2 * MAX_ROWS:  # without reading the rest
                raise _too_long(path)
        return grid

    def width_of_header(separator: str) -> int:
        grid = split("\n".join(text.split("\n", _HEADER_ROWS)[:_HEADER_ROWS]), separator, strict=False)
        return 0 if (index := _header_index(grid, is_header)) is None else len(grid[index])

    try:
        separator = max(",;\t|", key=width_of_header)
        return split(text, separator, strict=True) if width_of_header(separator) else []
    except csv.Error as error:
        raise InputError(f"{path.name} is not valid CSV ({error}). Check its quotes.") from error


def _from_workbook(path: Path, sheet: str | None) -> dict[str, list[Cells]]:
    grids = dict(_sheets(path))
    if sheet is not None and sheet not in grids:
        raise InputError(f"{path.name} has no sheet {sheet!r}. Its sheets are: {', '.join(grids)}.")
    return grids if sheet is None else {sheet: grids[sheet]}


def _sheets(path: Path) -> Iterator[tuple[str, list[Cells]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes())) as book:
            for name in book.sheet_names:
                cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                yield name, [list(map(_as_text, row)) for row in cells]
    except CalamineError as error:
        raise InputError(f"{path.name} is damaged, has a password, or is no workbook ({error}).") from error


def _as_text(cell: object) -> str:
    """A workbook holds the specimen 17 as 17.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
