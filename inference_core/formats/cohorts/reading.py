"""A cohort from a table, or from a folder of files named like `M_57_004.stl`."""

import re
from pathlib import Path

from inference_core.bones import SUBJECTS
from inference_core.errors import InputError
from inference_core.formats.cohorts.entry import SEX_WORDS, Entry
from inference_core.formats.cohorts.files import without_suffix
from inference_core.formats.cohorts.landmarks import with_landmarks
from inference_core.formats.cohorts.table import BESIDE_A_TABLE, Layout, read_cohort_table
from inference_core.formats.folders import inputs_in
from inference_core.formats.tables import TABLE_SUFFIXES
from inference_core.formats.typed_values import MAX_AGE


def read_cohort(path: Path, layout: Layout) -> list[Entry]:
    entries = with_landmarks(_listed(path, layout), layout.landmarks, layout.bone)
    if layout.bone and layout.bone != entries[0].bone:
        raise InputError(f"{path.name} holds nothing for a model of {SUBJECTS[layout.bone]}.")
    return entries


def _listed(path: Path, layout: Layout) -> list[Entry]:
    if path.is_dir():
        if layout != Layout(bone=layout.bone):
            raise InputError(
                "--column, --female, --sheet and --landmarks describe a table. Give that, not its folder."
            )
        return [_named(file, path) for file in inputs_in(path)]
    if path.exists() and path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(
            f"{path.name} is no cohort. Give a CSV or Excel table, or a folder of specimens. "
            + BESIDE_A_TABLE
        )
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
