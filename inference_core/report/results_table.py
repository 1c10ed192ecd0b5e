"""Tables as CSV. `results.csv` is whole at every moment, and is never held in memory."""

import csv
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from inference_core.errors import InputError
from inference_core.leftovers import replacing
from inference_core.report.rows import FIRST_COLUMNS, columns_of, is_own_column

MAX_WAITING_ROWS = 200
WRITING_SHARE = 0.02  # of a run's time, as each write copies the whole table

Row = Mapping[str, Any]


def write_table(rows: Collection[Row], path: Path, first: Iterable[str] = FIRST_COLUMNS) -> None:
    _write(rows, columns_of(rows, first), path)


class ResultsTable:
    """One row for each `folder`. Columns that the user has added keep their cells."""

    def __init__(self, path: Path, lock: Path) -> None:
        self._path, self._lock = path, FileLock(lock)  # other runs may add to it
        self._waiting: dict[str, Row] = {}
        self._next_write = 0.0
        deque(self._merged(), 0)  # refuses another program's table before any work is done

    def put(self, row: Row) -> None:
        self._waiting[row["folder"]] = row
        if time.monotonic() >= self._next_write or len(self._waiting) % MAX_WAITING_ROWS == 0:
            with suppress(PermissionError):  # on Windows, while a spreadsheet has it open
                self.save()

    def save(self) -> None:
        if not self._waiting:
            return
        start = time.monotonic()
        with self._lock:
            for unfinished in self._path.parent.glob(f".{self._path.name}.*.part"):
                unfinished.unlink()
            with self._opened() as (earlier, _):
                columns = columns_of(self._waiting.values(), earlier)
            _write(self._merged(), columns, self._path)
        self._waiting.clear()
        self._next_write = start + (time.monotonic() - start) / WRITING_SHARE

    def _merged(self) -> Iterator[Row]:
        new = dict(self._waiting)
        with self._opened() as (_, rows):
            for row in rows:
                if row["folder"] in new:
                    added = {column: cell for column, cell in row.items() if not is_own_column(column)}
                    yield {**added, **new.pop(row["folder"])}
                else:
                    yield row
        yield from new.values()

    @contextmanager
    def _opened(self) -> Iterator[tuple[list[str], Iterator[Row]]]:
        if not self._path.exists():
            yield FIRST_COLUMNS, iter(())
            return
        try:
            with self._path.open(newline="", encoding="utf-8-sig") as file:
                columns = list((reader := csv.DictReader(file)).fieldnames or [])
                if not set(FIRST_COLUMNS) <= set(columns) or len(set(columns)) < len(columns):
                    raise self._not_ours()
                yield columns, self._checked(reader)
        except (UnicodeDecodeError, csv.Error) as error:
            raise self._not_ours() from error

    def _checked(self, rows: Iterable[Row]) -> Iterator[Row]:
        seen = set()
        for row in rows:
            if None in row or row["folder"] in seen:
                raise self._not_ours()
            seen.add(row["folder"])
            yield row

    def _not_ours(self) -> InputError:
        return InputError(
            f"{self._path} was written or changed by another program. Rename it, or choose another folder."
        )


def _write(rows: Iterable[Row], columns: list[str], path: Path) -> None:
    # The byte-order mark makes Excel read accents correctly.
    with replacing(path) as draft, draft.open("w", -1, "utf-8-sig", "backslashreplace", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)
