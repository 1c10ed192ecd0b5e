"""A cohort from a table, or from a folder of files named like `M_57_004.stl`."""

import re
from pathlib import Path

from inference_core.errors import InputError
from inference_core.formats.cohorts.entry import MAX_AGE, SEX_WORDS, Entry
from inference_core.formats.cohorts.files import without_suffix
from inference_core.formats.cohorts.table import Layout, read_cohort_table
from inference_core.formats.folders import inputs_in
from inference_core.formats.tables import TABLE_SUFFIXES


def read_cohort(path: Path, layout: Layout) -> list[Entry]:
    if path.is_dir():
        if layout != Layout():
            raise InputError(
                "--column, --female and --sheet describe a table. Give the table, not its folder."
            )
        return [_named(file, path) for file in inputs_in(path)]
    if path.exists() and path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path.name} is no cohort. Give a CSV or Excel table, or a folder of specimens.")
    if not (entries := read_cohort_table(path, layout)):
        raise InputError(f"{path.name} has a header but no rows.")
    return entries


def _named(file: Path, folder: Path) -> Entry:
    name = file.relative_to(folder).as_posix()
    sex, *rest = re.split(r"[_\- ]", without_suffix(file.name).lower())
    # In `M_004` and `M_004_a` the number is the specimen's.
    has_age = len(rest) > 1 and re.fullmatch(r"[1-9]\d*", rest[0]) and int(rest[0]) <= MAX_AGE
    recorded = sex if rest and sex in ("m", "f", "male", "female") else ""
    age = float(rest[0]) if recorded and has_age else None
    return Entry(name, without_suffix(name), SEX_WORDS.get(recorded), file, age)
