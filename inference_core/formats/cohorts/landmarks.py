"""Give a cohort's entries their landmarks, from their own files or from one source for all."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from inference_core.bones import Bone
from inference_core.errors import InputError
from inference_core.formats.cohorts.entry import Entry
from inference_core.formats.cohorts.files import is_there, name_key, without_suffix
from inference_core.formats.folders import visible_files
from inference_core.formats.points import Points, as_cranial, numbered
from inference_core.formats.recorded import holds_landmarks, is_recorded, read_recorded


def with_landmarks(entries: Sequence[Entry], source: Path | None, bone: Bone | None) -> list[Entry]:
    """Unchanged where the cohort has none. An entry whose landmarks are not found is left with none."""
    files = [entry.path for entry in entries if entry.path and is_there(entry.path)]
    if source:
        entries = list(_matched(entries, source))
    elif files and all(file.is_file() and is_recorded(file) for file in files):
        entries = [replace(entry, points=_own_points(entry.path)) for entry in entries]
    if not (placed := [entry for entry in entries if entry.points]):
        return list(entries)
    if bone == "mandible":
        raise InputError("Landmarks train a model of the cranium, or with --bone other of any other bone.")
    is_cranial = 2 * sum(bool(as_cranial(entry.points)) for entry in placed) > len(placed)
    _check_counts(placed)
    bone = bone or ("cranium" if is_cranial else "other")
    return [replace(entry, path=None, calipers={}, bone=bone) for entry in entries]


def _own_points(file: Path | None) -> Points:
    if file is None or not is_there(file):
        return {}
    first, *others = read_recorded(file).values()
    if others or not first.points:
        raise InputError(
            f"{file.name} is not one specimen's landmarks. Give a file of many with --landmarks."
        )
    return first.points


def _matched(entries: Sequence[Entry], source: Path) -> Iterator[Entry]:
    """By the same name, or else by one that goes on, as `S12_mirror` does and `S123` does not."""
    files = filter(holds_landmarks, visible_files(source)) if source.is_dir() else [source]
    by_name: dict[str, list[tuple[str, Points]]] = defaultdict(list)
    for file in files:
        for name, specimen in read_recorded(file).items():
            if specimen.points:
                by_name[_stem(name or file.name)].append((name or file.name, specimen.points))
    wanted, longer = (
        {_stem(entry.name) for entry in entries},
        defaultdict[str, list[tuple[str, Points]]](list),
    )
    for name in by_name.keys() - wanted:
        starts = [name[: match.start()] for match in re.finditer(r"[_ ]|[-.](?!\d)", name)]
        longer[next(filter(wanted.__contains__, starts[::-1]), "")] += by_name[name]
    if not wanted & {*by_name, *longer}:
        raise InputError(
            f"No landmarks in {source.name} have a name of the cohort, such as {entries[0].name!r}."
        )
    for entry in entries:
        found = by_name.get(_stem(entry.name)) or longer.get(_stem(entry.name), [])
        if len(found) > 1:
            raise InputError(
                f"{entry.name!r} could be any of {', '.join(sorted(name for name, _ in found))}."
            )
        yield replace(entry, points=found[0][1] if found else {})


def _stem(name: str) -> str:
    return name_key(without_suffix(name))


def _check_counts(placed: Sequence[Entry]) -> None:
    """Among unnamed landmarks, one that is left out would shift all after it."""
    unnamed = [entry for entry in placed if entry.points.keys() == set(numbered(len(entry.points)))]
    for usual, _ in Counter(len(entry.points) for entry in unnamed).most_common(1):
        if odd := next((entry for entry in unnamed if len(entry.points) != usual), None):
            raise InputError(
                f"{odd.name} has {len(odd.points)} landmarks, where most have {usual}. Keep a missing one in "
                "its place, as undefined or 9999."
            )
