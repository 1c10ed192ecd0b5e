"""Records as the rows of a spreadsheet. Slicer's own process imports this: keep it light."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from inference_core.craniometry import MEASUREMENTS
from inference_core.osteometry import DEFINITIONS, KEYS

FIRST_COLUMNS = ["input", "status", "sex", "p_female", "folder"]
_NAMED_COLUMNS = {*FIRST_COLUMNS, *DEFINITIONS, *KEYS, *MEASUREMENTS}
_RECORD_COLUMNS = re.compile(
    "format_version|reason|bone|method|likelihood_ratio(_cap)?|model|(model|input)_sha256|absent|damaged|segmenter"
    "|warnings|(interval|typicality|size_change|discriminant|saliency_by_region|settings|edits|distances)_.+"
)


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


def is_own_column(name: str) -> bool:
    """One that a record can fill."""
    return name in _NAMED_COLUMNS or bool(_RECORD_COLUMNS.fullmatch(name))


def as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, and in much of Europe parts cells at `;`."""
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[-=+@])", r"\1'", text)
