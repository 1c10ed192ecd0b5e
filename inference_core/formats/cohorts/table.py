"""A cohort's table: one row a specimen, with its file or its measurements."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from inference_core.bones import Bone
from inference_core.craniometry import MEASUREMENTS, cranial_code
from inference_core.errors import InputError
from inference_core.formats.cohorts.entry import SEX_WORDS, Entry, RecordedSex
from inference_core.formats.cohorts.files import FileFinder, is_there
from inference_core.formats.cohorts.sheets import joined, several_tables
from inference_core.formats.headings import HEADINGS, MANDIBULAR, plain_heading
from inference_core.formats.landmark_formats import from_table, has_coordinates, specimen_column
from inference_core.formats.tables import Cells, Table, read_tables
from inference_core.formats.typed_values import is_blank, read_age, read_cranial_values, read_typed_values
from inference_core.osteometry import on_both_sides, standard_name

BESIDE_A_TABLE = "For landmarks without the sexes, give a table of id and sex, and them with --landmarks."


@dataclass(frozen=True)
class Layout:
    """What a table cannot say for itself."""

    columns: Mapping[str, str] = field(default_factory=dict)  # the heading of `file`, `sex` and so on
    female: str | None = None  # the code of female; the one other code is male
    sheet: str | None = None
    landmarks: Path | None = None  # a file or folder with those of all the specimens
    bone: Bone | None = None


def read_cohort_table(path: Path, layout: Layout) -> list[Entry]:
    headings = _headings(layout.columns)

    def is_header(cells: Cells) -> bool:
        return sum(map(bool, cells)) > 1 and any(plain_heading(cell) in headings["sex"] for cell in cells)

    if not (tables := read_tables(path, is_header, layout.sheet)):
        raise InputError(
            f"{path.name} has no header with a column for the sex beside files or measurements. "
            f"If it has another heading, name it: --column sex=HEADING. {BESIDE_A_TABLE}"
        )
    if len(tables) == 1:
        return _entries(next(iter(tables.values())), path, path.name, layout)
    if not all(any(map(cranial_code, table.header)) for table in tables.values()):
        raise several_tables(path, tables)
    sheets = {name: _entries(table, path, f"sheet {name}", layout) for name, table in tables.items()}
    if any(entry.bone != "cranium" for entries in sheets.values() for entry in entries):
        raise several_tables(path, tables)
    return joined(path, sheets)


def _entries(table: Table, path: Path, title: str, layout: Layout) -> list[Entry]:
    headings = _headings(layout.columns)
    places, finder = _places(table.header, headings, layout.columns), FileFinder(path.parent)
    _check_not_estimated(table, places["sex"])
    is_long, cranial = has_coordinates(table.header), _cranial_places(table, places, layout, finder)
    if is_long or cranial or layout.landmarks:
        places = (
            cranial
            | _naming_place(table, places)
            | {role: place for role, place in places.items() if role in HEADINGS.keys() - {"file", "id"}}
        )
    else:
        if "file" not in places and headings["file"] != ("",):
            places |= _file_place(table, places, finder)
        if not places.keys() & {"file", *MANDIBULAR}:
            raise InputError(
                "The table has no column 'file', and no measurement of the mandible or the cranium. Its "
                f"columns are: {', '.join(filter(None, table.header))}. Name the one with the files: "
                "--column file=HEADING; or give the specimens' landmarks with --landmarks."
            )
    rows = {
        number: {role: cells[place] for role, place in places.items() if not _is_blank(role, cells[place])}
        for number, cells in table.rows.items()
    }
    _spell_alike(rows.values())
    points = from_table(table) if is_long else {}
    rows = _one_for_each(rows) if is_long else rows
    sexes = _sex_codes({_word(row["sex"]) for row in rows.values() if "sex" in row}, layout.female)
    entries: dict[str, Entry] = {}
    for number, row in rows.items():
        try:
            entry = _entry(row, f"row {number}", sexes, finder, "cranium" if cranial else "mandible")
        except InputError as error:
            raise InputError(f"Row {number} of {title}: {error}") from error
        name = f"{entry.name} (row {number})" if entry.name in entries else entry.name
        entries[name] = replace(entry, name=name, points=points.get(entry.name, {}))
    return list(entries.values())


def _cranial_places(
    table: Table, places: Mapping[str, int], layout: Layout, finder: FileFinder
) -> dict[str, int]:
    """Empty where the table is of mandibles too, unless the cranium is asked for."""
    given = {code: places[code] for code in MEASUREMENTS if code in places}
    codes = {
        place: code
        for place, heading in enumerate(table.header)
        if (code := cranial_code(heading)) and code not in given and place not in places.values()
    }
    if layout.bone is None and (codes or given):
        files = (finder.find(row[places["file"]]) for row in table.rows.values() if "file" in places)
        if places.keys() & MANDIBULAR or any(is_there(file) and file != finder.folder for file in files):
            return {}
    if layout.landmarks or layout.bone not in (None, "cranium"):
        return {}
    for code, count in Counter(codes.values()).most_common(1):
        if count > 1:
            raise InputError(f"The table has the column {code} more than once. Rename the others.")
    return given | {code: place for place, code in codes.items()}


def _naming_place(table: Table, places: Mapping[str, int]) -> dict[str, int]:
    """Without files, a specimen is named by its ID, or by a first column that has no heading."""
    if has_coordinates(table.header):
        if (place := specimen_column(table.header)) is None:
            raise InputError("The table of landmarks has no column 'id' or 'specimen'.")
        return {"id": place}
    unheaded = [] if table.header[0] or "person" in places else [0]
    found = [places[role] for role in ("id", "file") if role in places] + unheaded
    return {"id": found[0]} if found else {}


def _one_for_each(rows: Mapping[int, dict[str, str]]) -> dict[int, dict[str, str]]:
    """Where a specimen has a row for each landmark, its facts may stand on any of them."""
    firsts: dict[str, int] = {}
    for number, row in rows.items():
        first = rows[firsts.setdefault(row.get("id", ""), number)]
        for role, cell in row.items():
            if _word(first.setdefault(role, cell)) != _word(cell):
                raise InputError(f"Row {number} gives {row['id']} another {role} than an earlier row does.")
    return {number: rows[number] for number in firsts.values()}


def _is_blank(role: str, cell: str) -> bool:
    """The group NA may be North American."""
    return is_blank(cell) and (role, cell) != ("group", "NA")


def _word(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().rstrip(".").split())


def _spell_alike(rows: Iterable[dict[str, str]]) -> None:
    """`P1` and `p1` are one person."""
    spellings: dict[tuple[str, str], str] = {}
    for row in rows:
        for role in row.keys() & {"person", "group", "site"}:
            row[role] = spellings.setdefault((role, _word(row[role])), row[role])


def _headings(columns: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    named = {
        cranial_code(role) or standard_name(role): (plain_heading(heading),)
        for role, heading in columns.items()
    }
    if unknown := named.keys() - {*HEADINGS, *MANDIBULAR, *MEASUREMENTS}:
        raise InputError(f"Unknown column {min(unknown)!r}. Use a measurement, or: {', '.join(HEADINGS)}.")
    return HEADINGS | {name: (name,) for name in MANDIBULAR} | named


def _places(
    header: Cells, headings: Mapping[str, tuple[str, ...]], named: Mapping[str, str]
) -> dict[str, int]:
    plain, listed = list(map(plain_heading, header)), ", ".join(filter(None, header))
    for heading in filter(None, named.values()):
        if plain_heading(heading) not in plain:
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
    row: Mapping[str, str],
    place: str,
    sexes: Mapping[str, RecordedSex | None],
    finder: FileFinder,
    bone: Bone,
) -> Entry:
    if (code := _word(row.get("sex", ""))) and code not in sexes:
        raise InputError(
            f"the sex is {row['sex']!r}. Write M or F, or name the code for female: --female CODE."
        )
    # A mean beside its own sides, as in results.csv, adds nothing.
    typed = [
        (name, text)
        for name, text in row.items()
        if name in MANDIBULAR and not row.keys() & on_both_sides(name)
    ]
    name = row.get("file") or row.get("id") or row.get("person") or place
    path = finder.find(row["file"]) if "file" in row else None
    if not code and not (path and is_there(path)):
        return Entry(name, name, None, path, bone=bone)  # such as a row of units or of totals
    return Entry(
        name,
        row.get("person") or name,
        sexes.get(code),
        path,
        read_age(row.get("age", "")),
        row.get("group", ""),
        row.get("site", ""),
        read_typed_values(typed) if typed else read_cranial_values(row.items()),
        bone=bone,
    )
