"""A cohort's table: one row a specimen, with its file or its measurements."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from inference_core.errors import InputError
from inference_core.formats.cohorts.entry import MAX_AGE, SEX_WORDS, Entry, RecordedSex
from inference_core.formats.cohorts.files import FileFinder, is_there
from inference_core.formats.tables import Cells, Table, read_table
from inference_core.formats.typed_values import read_typed_values
from inference_core.osteometry import DEFINITIONS, KEYS, on_both_sides, standard_name

# The headings of each column, the plainest first.
HEADINGS = {
    "file": ("file", "filename", "file_name", "path", "file_path", "mesh"),
    "sex": ("recorded_sex", "sex", "gender"),
    "person": ("person", "person_id", "individual", "patient", "patient_id", "subject", "subject_id"),
    "id": ("id", "specimen", "specimen_id"),
    "age": ("age", "age_at_death"),
    "group": ("group", "population", "ancestry"),
    "site": ("site", "centre", "center", "hospital"),
}
_MEASUREMENTS = dict.fromkeys([*DEFINITIONS, *KEYS])
_BLANK = re.compile(r"[-\N{EN DASH}\N{EM DASH}.?]*|#?n/a|na|nan|none|null|unknown", re.IGNORECASE)
_NUMBER = r"\d+(?:[.,]\d+)?(?:e\+?\d+)?"


@dataclass(frozen=True)
class Layout:
    """What a table cannot say for itself."""

    columns: Mapping[str, str] = field(default_factory=dict)  # the heading of `file`, `sex` and so on
    female: str | None = None  # the code of female; the one other code is male
    sheet: str | None = None


def read_cohort_table(path: Path, layout: Layout) -> list[Entry]:
    headings = _headings(layout.columns)

    def is_header(cells: Cells) -> bool:
        return sum(map(bool, cells)) > 1 and any(_plain(cell) in headings["sex"] for cell in cells)

    if not (table := read_table(path, is_header, layout.sheet)):
        raise InputError(
            f"{path.name} has no header with a column for the sex beside files or measurements. "
            "If it has another heading, name it: --column sex=HEADING."
        )
    places, finder = _places(table.header, headings, layout.columns), FileFinder(path.parent)
    _check_not_estimated(table, places["sex"])
    if "file" not in places and headings["file"] != ("",):
        places |= _file_place(table, places, finder)
    if not places.keys() & {"file", *_MEASUREMENTS}:
        raise InputError(
            "The table has no column 'file', and no measurement of the mandible. Its columns are: "
            f"{', '.join(filter(None, table.header))}. Name the one with the files: --column file=HEADING."
        )
    rows = {
        number: {role: cells[place] for role, place in places.items() if not _is_blank(role, cells[place])}
        for number, cells in table.rows.items()
    }
    _spell_alike(rows.values())
    sexes = _sex_codes({_word(row["sex"]) for row in rows.values() if "sex" in row}, layout.female)
    entries: dict[str, Entry] = {}
    for number, row in rows.items():
        try:
            entry = _entry(row, f"row {number}", sexes, finder)
        except InputError as error:
            raise InputError(f"Row {number} of {path.name}: {error}") from error
        name = f"{entry.name} (row {number})" if entry.name in entries else entry.name
        entries[name] = replace(entry, name=name)
    return list(entries.values())


def _is_blank(role: str, cell: str) -> bool:
    """The group NA may be North American."""
    return bool(_BLANK.fullmatch(cell)) and (role, cell) != ("group", "NA")


def _word(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().rstrip(".").split())


def _spell_alike(rows: Iterable[dict[str, str]]) -> None:
    """`P1` and `p1` are one person."""
    spellings: dict[tuple[str, str], str] = {}
    for row in rows:
        for role in row.keys() & {"person", "group", "site"}:
            row[role] = spellings.setdefault((role, _word(row[role])), row[role])


def _plain(heading: str) -> str:
    """`Age (years)` is `age`, and `CDL_mm` is `bicondylar_breadth`."""
    name = standard_name(
        re.sub(r"[()\[\]]", " ", re.sub(r"\((?!left|right).*?\)|\[.*?\]", "", heading.lower()))
    )
    return re.sub(r"_(mm|deg|degrees|years)$", "", name)


def _headings(columns: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    named = {standard_name(role): (_plain(heading),) for role, heading in columns.items()}
    if unknown := named.keys() - {*HEADINGS, *_MEASUREMENTS}:
        raise InputError(f"Unknown column {min(unknown)!r}. Use a measurement, or: {', '.join(HEADINGS)}.")
    return HEADINGS | {name: (name,) for name in _MEASUREMENTS} | named


def _places(
    header: Cells, headings: Mapping[str, tuple[str, ...]], named: Mapping[str, str]
) -> dict[str, int]:
    plain, listed = list(map(_plain, header)), ", ".join(filter(None, header))
    for heading in filter(None, named.values()):
        if _plain(heading) not in plain:
            raise InputError(f"The table has no column {heading!r}. Its columns are: {listed}.")
    places = {}
    for role, names in headings.items():
        if name := next(filter(plain.__contains__, names), ""):
            if plain.count(name) > 1:
                raise InputError(f"The table has the column {name!r} more than once. Rename the others.")
            places[role] = plain.index(name)
    return places


def _check_not_estimated(table: Table, sex_place: int) -> None:
    """In our own results.csv, `sex` is the estimate."""
    if table.header[sex_place] == "sex" and "p_female" in table.header:
        place = table.header.index("p_female")
        if any(cells[place] for cells in table.rows.values()):
            raise InputError(
                "The table holds estimates, and its column 'sex' is one. Add the known sex as 'recorded_sex'."
            )


def _file_place(table: Table, places: Mapping[str, int], finder: FileFinder) -> dict[str, int]:
    """IDs that name the files beside the table mean those files. Another column may do so by chance."""
    known = [places[role] for role in ("id", "person") if role in places]
    for place in [*known, *(place for place in range(len(table.header)) if place not in places.values())]:
        if finder.are_names([cells[place] for cells in table.rows.values()]):
            if place in known:
                return {"file": place}
            raise InputError(
                f"The column {table.header[place]!r} seems to name the files beside the table. If it does, "
                "add --column file=HEADING; to use the table's measurements instead, add --column file=."
            )
    return {}


def _sex_codes(codes: set[str], female: str | None) -> Mapping[str, RecordedSex | None]:
    """A sex with a question mark was estimated, not recorded."""
    unsure = {code for code in codes if code.endswith("?") or code in ("u", "indeterminate")}
    known: dict[str, RecordedSex | None] = dict(SEX_WORDS)
    if female is not None:
        others = codes - unsure - {_word(female)}
        if _word(female) not in codes or len(others) > 1:
            raise InputError(
                f"With --female {female}, the sex column needs that code and one other, but it has: "
                f"{', '.join(sorted(codes))}. Leave an unknown sex blank."
            )
        known = {_word(female): "female", **dict.fromkeys(others, "male")}
    return dict.fromkeys(unsure) | known


def _entry(
    row: Mapping[str, str], place: str, sexes: Mapping[str, RecordedSex | None], finder: FileFinder
) -> Entry:
    if (code := _word(row.get("sex", ""))) and code not in sexes:
        raise InputError(
            f"the sex is {row['sex']!r}. Write M or F, or name the code for female: --female CODE."
        )
    # A mean beside its own sides, as in results.csv, adds nothing.
    typed = [
        (name, text)
        for name, text in row.items()
        if name in _MEASUREMENTS and not row.keys() & on_both_sides(name)
    ]
    name = row.get("file") or row.get("id") or row.get("person") or place
    path = finder.find(row["file"]) if "file" in row else None
    if not code and not (path and is_there(path)):
        return Entry(name, name, None, path)  # such as a row of units or of totals
    return Entry(
        name,
        row.get("person") or name,
        sexes.get(code),
        path,
        _age(row.get("age", "adult")),
        row.get("group", ""),
        row.get("site", ""),
        read_typed_values(typed) if typed else {},
    )


def _age(text: str) -> float | None:
    """The middle of a range, and the start of an open one."""
    if text.lower() == "adult":
        return None
    pattern = rf"[>~≥]?\s*({_NUMBER})\s*(?:(?:-|\N{{EN DASH}}|to)\s*({_NUMBER})|\+)?\s*(?:y|yrs?|years?)?"
    match = re.fullmatch(pattern, text.lower())
    ends = [float(end.replace(",", ".")) for end in match.groups() if end] if match else []
    if not ends or max(ends) > MAX_AGE:
        raise InputError(f"the age is {text!r}. Write years, as 57 or 50-60, or leave it blank.")
    return sum(ends) / len(ends)
