"""A workbook that has a sheet of crania for each sex or group, as one cohort."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from inference_core.errors import InputError
from inference_core.formats.cohorts.entry import SEX_WORDS, Entry


def several_tables(path: Path, sheets: Mapping[str, object]) -> InputError:
    return InputError(f"{path.name} has a table on the sheets {', '.join(sheets)}. Choose with --sheet.")


def joined(path: Path, sheets: Mapping[str, list[Entry]]) -> list[Entry]:
    """Only where no name is on two sheets: one could be a corrected copy of another."""
    names = [name for entries in sheets.values() for name in {entry.person.casefold() for entry in entries}]
    if len(set(names)) < len(names):
        raise several_tables(path, sheets)
    return [
        replace(entry, group=entry.group or _group(sheet, entries))
        for sheet, entries in sheets.items()
        for entry in entries
    ]


def _group(sheet: str, entries: list[Entry]) -> str:
    """Without the sex of all on it: `AFRF` and `AFR males` are `AFR`."""
    sexes = {entry.sex for entry in entries if entry.sex}
    words = sorted((word for word, sex in SEX_WORDS.items() if {sex} == sexes), key=len, reverse=True)
    either = "|".join(words) or "$"
    return re.sub(rf"^({either})[\W_]+|[\W_]*({either})$", "", sheet, count=1, flags=re.IGNORECASE)
