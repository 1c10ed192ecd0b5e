"""Measurements and ages as people type them."""

import re
from collections.abc import Iterable

from inference_core.craniometry import MEASUREMENTS, cranial_code
from inference_core.errors import InputError
from inference_core.osteometry import DEFINITIONS, KEYS, in_words, sides_of, standard_name, with_means

ADULT_YEARS, MAX_AGE = 18, 120
_UNITS = {"mm": "mm", "°": "°|º|deg|degrees"}
_BLANK = re.compile(r"[-\N{EN DASH}\N{EM DASH}.?]*|#?n/a|na|nan|none|null|unknown", re.IGNORECASE)
_NUMBER = r"\d+(?:[.,]\d*)?(?:e\+?\d+)?"

Typed = Iterable[tuple[str, float | str | None]]


def is_blank(value: float | str | None) -> bool:
    return bool(_BLANK.fullmatch(str(value).strip()))


def is_unmeasured(value: float | str | None) -> bool:
    """Published cranial tables write 0 for a missing length."""
    return is_blank(value) or bool(re.fullmatch(r"0+([.,]0*)?", str(value).strip()))


def read_typed_values(typed: Typed) -> dict[str, float]:
    """Of the mandible, from names or FORDISC codes, and numbers or their text. A blank is a missing value."""
    values: dict[str, float] = {}
    for given, value in typed:
        key = standard_name(given)
        if key not in {*KEYS, *DEFINITIONS}:
            raise InputError(
                f"Unknown measurement {given!r}. Use a FORDISC code or one of: {', '.join(DEFINITIONS)}. "
                f"For the cranium: {', '.join(MEASUREMENTS)}."
            )
        if is_blank(value):
            continue
        if key in values:
            raise InputError(f"The {in_words(key)} is given twice.")
        definition = DEFINITIONS[KEYS[key][0] if key in KEYS else key]
        values[key] = _number(in_words(key), value, definition.human_range, definition.unit)
    for name in values:
        if sides_of(name, values):
            raise InputError(f"The {in_words(name)} is given both with and without a side.")
    if not values:
        raise InputError("No measurement is given.")
    return with_means(values)


def read_cranial_values(typed: Typed) -> dict[str, float]:
    """By code, in the standard order. Names that are not the cranium's are passed over."""
    values: dict[str, float] = {}
    for given, value in typed:
        if (code := cranial_code(given)) and not is_unmeasured(value):
            title = f"{MEASUREMENTS[code].title.lower()} ({code})"
            if code in values:
                raise InputError(f"The {title} is given twice.")
            values[code] = _number(title, value, MEASUREMENTS[code].human_range, "mm")
    return {code: values[code] for code in MEASUREMENTS if code in values}


def read_age(text: str) -> float | None:
    """The middle of a range, and the start of an open one."""
    if is_blank(text) or text.lower() == "adult":
        return None
    pattern = rf"[>~≥]?\s*({_NUMBER})\s*(?:(?:-|\N{{EN DASH}}|to)\s*({_NUMBER})|\+)?\s*(?:y|yrs?|years?)?"
    match = re.fullmatch(pattern, text.lower())
    ends = [float(end.replace(",", ".")) for end in match.groups() if end] if match else []
    if not ends or max(ends) > MAX_AGE:
        raise InputError(f"The age is {text!r}. Write years, as 57 or 50-60, or leave it blank.")
    return sum(ends) / len(ends)


def _number(title: str, value: float | str | None, human_range: tuple[float, float], unit: str) -> float:
    text, (low, high) = str(value).strip().lower(), human_range
    match = re.fullmatch(rf"({_NUMBER})\s*(?:{_UNITS[unit]})?", text)
    if not (match and low <= (number := float(match[1].replace(",", "."))) <= high):
        raise InputError(
            f"The {title} is given as {text!r}, but in people it lies from {low} to {high} {unit}. "
            "Check its unit and digits."
        )
    return number
