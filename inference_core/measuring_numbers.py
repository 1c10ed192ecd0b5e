"""From typed values or landmarks to measurements."""

from inference_core.anatomy.cranium import measure_cranium
from inference_core.anatomy.distances import all_distances, in_order, present
from inference_core.anatomy.preparation import MILLIMETRES_PER_UNIT, check_units
from inference_core.bones import Bone
from inference_core.craniometry import cranial_code
from inference_core.errors import InputError
from inference_core.formats.fingerprints import fingerprint
from inference_core.formats.points import NOT_CRANIAL, Points, as_cranial
from inference_core.formats.recorded import Recorded
from inference_core.formats.typed_values import (
    ADULT_YEARS,
    is_blank,
    is_unmeasured,
    read_age,
    read_cranial_values,
    read_typed_values,
)
from inference_core.osteometry import in_words, sides_of
from inference_core.results import Measured


def measure_numbers(recorded: Recorded, wanted: Bone | None, units: str | None) -> Measured:
    """`wanted` settles which bone is meant, where the numbers could be of two."""
    if (age := read_age(recorded.age)) is not None and age < ADULT_YEARS:
        raise InputError(f"The age is {recorded.age}. Only adults can be estimated.")
    if recorded.points:
        return measure_points(recorded.points, wanted, units)
    if units not in (None, "mm"):
        raise InputError("Typed values are in millimetres and degrees, and take no other unit.")
    cranial = [name for name, value in recorded.typed if cranial_code(name) and not is_unmeasured(value)]
    others = [(name, value) for name, value in recorded.typed if not cranial_code(name)]
    mandibular = [name for name, value in others if not is_blank(value)]
    bone: Bone = "cranium" if cranial and len(cranial) >= len(mandibular) else "mandible"
    if cranial and mandibular and wanted in ("cranium", "mandible"):
        bone = wanted
    if bone == "cranium":
        values, unused = read_cranial_values(recorded.typed), _of_the_mandible(others)
    else:
        values, unused = read_typed_values(others), cranial
    notes = {"of another bone": unused, "not known measurements": recorded.unknown}
    return Measured(
        bone=bone,
        measurements=values,
        absent={},
        landmarks={},
        fingerprint=fingerprint(values),
        warnings=tuple(f"Not used, as they are {why}: {', '.join(of)}." for why, of in notes.items() if of),
    )


def measure_points(given: Points, wanted: Bone | None, units: str | None) -> Measured:
    check_units(units)
    points = {name: point * MILLIMETRES_PER_UNIT[units or "mm"] for name, point in given.items()}
    cranial = None if wanted == "other" else as_cranial(points)
    if cranial:
        values, distances, notes = measure_cranium(points := cranial)
    elif wanted == "cranium":
        raise InputError(NOT_CRANIAL)
    else:
        values, distances, notes = {}, all_distances(present(in_order(points))), []
    if not distances:
        raise InputError("Fewer than two landmarks have been placed.")
    return Measured(
        bone="cranium" if cranial else "other",
        measurements=values,
        distances=distances,
        absent={},
        landmarks=present(points),
        fingerprint=fingerprint({name: round(value, 3) for name, value in distances.items()}),
        warnings=tuple(notes),
    )


def _of_the_mandible(typed: list[tuple[str, float | str | None]]) -> list[str]:
    """They are read all the same, so that a mistyped code is named."""
    given = [(name, value) for name, value in typed if not is_unmeasured(value)]
    values = read_typed_values(given) if given else {}
    return [in_words(name) for name in values if not sides_of(name, values)]
