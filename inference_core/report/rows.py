"""Records as the rows of a spreadsheet. Slicer's own process imports this: keep it light."""

from collections.abc import Iterable, Mapping
from typing import Any

FIRST_COLUMNS = ["input", "status", "sex", "p_female", "folder"]


def flatten(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A column for each value. The names of nested fields are joined, but measurements keep their own."""
    row: dict[str, Any] = {}
    for name, value in record.items():
        if name == "interval":
            value = dict(zip(("low", "high"), value, strict=True))
        elif name == "absent":
            value = [f"{key}: {reason}" for key, reason in value.items()]
        if isinstance(value, Mapping):
            row |= flatten(value, "" if name == "measurements" else f"{prefix}{name}_")
        elif value is not None or name == "segmenter":
            value = " ".join(value) if isinstance(value, list) else value
            row[prefix + name] = as_text(value) if isinstance(value, str) else value
    return row


def columns_of(rows: Iterable[Mapping[str, Any]], first: Iterable[str] = FIRST_COLUMNS) -> list[str]:
    return list(dict.fromkeys([*first, *(key for row in rows for key in row)]))


def as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
