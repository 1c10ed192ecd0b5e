"""Measurements as people type them."""

import re
from collections.abc import Iterable

from inference_core.errors import InputError
from inference_core.osteometry import DEFINITIONS, KEYS, in_words, sides_of, standard_name, with_means

_UNITS = {"mm": "mm", "°": "°|º|deg|degrees"}


def read_typed_values(typed: Iterable[tuple[str, float | str | None]]) -> dict[str, float]:
    """From names or FORDISC codes, and numbers or their text. A blank is a missing value."""
    values: dict[str, float] = {}
    for given, value in typed:
        key = standard_name(given)
        if key not in {*KEYS, *DEFINITIONS}:
            raise InputError(
                f"Unknown measurement {given!r}. Use a FORDISC code or one of: {', '.join(DEFINITIONS)}."
            )
        text = str(value).strip().lower()
        if text in ("", "none", "na", "nan"):
            continue
        if key in values:
            raise InputError(f"The {in_words(key)} is given twice.")
        values[key] = _number(key, text)
    for name in values:
        if sides_of(name, values):
            raise InputError(f"The {in_words(name)} is given both with and without a side.")
    if not values:
        raise InputError("No measurement is given.")
    return with_means(values)


def _number(key: str, text: str) -> float:
    definition = DEFINITIONS[KEYS[key][0] if key in KEYS else key]
    low, high = definition.human_range
    match = re.fullmatch(rf"(\d+(?:[.,]\d*)?(?:e\+?\d+)?)\s*(?:{_UNITS[definition.unit]})?", text)
    if not (match and low <= (number := float(match[1].replace(",", "."))) <= high):
        raise InputError(
            f"The {in_words(key)} is given as {text!r}, but in people it lies from {low} to {high} "
            f"{definition.unit}. Check its unit and digits."
        )
    return number
