"""The names of a jaw's parts and measurements. Slicer's own process imports this: keep it light."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

from inference_core.errors import InputError

MAX_LISTED = 32
SIDES = {"left": 1.0, "right": -1.0}  # the sign of x in the anatomical frame


def on_both_sides(*names: str) -> tuple[str, ...]:
    return tuple(f"{name}_{side}" for name in names for side in SIDES)


PARTS = (*on_both_sides("condyle", "coronoid", "ramus", "angle", "body"), "chin")
_ON_THE_BOARD = on_both_sides("condyle", "angle", "body")


@dataclass(frozen=True)
class Definition:
    parts: tuple[str, ...]  # that must be intact, in one piece; {} stands for the measurement's side
    typical: float  # in the reference contours, which are mostly men's
    human_range: tuple[float, float]  # wide: it catches a wrong unit or a slipped digit
    code: str | None = None  # FORDISC's, where the definition is the same
    has_sides: bool = False
    unit: str = "mm"


DEFINITIONS = {
    "bicondylar_breadth": Definition(on_both_sides("condyle"), 122, (80, 155), "CDL"),
    "bigonial_breadth": Definition(on_both_sides("angle"), 101, (65, 135), "GOG"),
    "min_ramus_breadth": Definition(("ramus_{}", "angle_{}"), 32, (17, 50), "WRB", has_sides=True),
    "ramus_height": Definition(("angle_{}", "condyle_{}"), 63, (35, 95), has_sides=True),
    "max_ramus_height": Definition(_ON_THE_BOARD, 64, (35, 95), "XRH", has_sides=True),
    "mandibular_length": Definition((*_ON_THE_BOARD, "chin"), 78, (50, 105), "MLN"),
    "mandibular_angle": Definition(_ON_THE_BOARD, 126, (90, 155), "MAN", unit="°"),
    "coronoid_height": Definition(("angle_{}", "coronoid_{}"), 64, (35, 95), has_sides=True),
    "condyle_chin_length": Definition(("condyle_{}", "chin"), 130, (85, 160), has_sides=True),
    "chin_height": Definition(("chin",), 30, (5, 55), "GNI"),
    "body_height": Definition(("body_{}",), 30, (5, 50), has_sides=True),
    "body_thickness": Definition(("body_{}",), 14, (5, 25), has_sides=True),
}
# The others change with tooth loss, and with how generously the bone was contoured.
STABLE_MEASUREMENTS = tuple(name for name in DEFINITIONS if not name.startswith(("chin_", "body_")))
# Each value's key, and the measurement and side that it is.
KEYS = {
    f"{name}_{side}" if side else name: (name, side)
    for name, definition in DEFINITIONS.items()
    for side in (SIDES if definition.has_sides else [""])
}
# The landmarks between which a measurement is a distance; {} stands for its side.
ENDS = {
    "bicondylar_breadth": ("condyle_lateral_left", "condyle_lateral_right"),
    "bigonial_breadth": ("gonion_lateral_left", "gonion_lateral_right"),
    "min_ramus_breadth": ("ramus_front_{}", "ramus_back_{}"),
    "ramus_height": ("gonion_{}", "condylion_{}"),
    "coronoid_height": ("gonion_{}", "coronion_{}"),
    "condyle_chin_length": ("condylion_{}", "gnathion"),
    "chin_height": ("menton", "infradentale"),
    "body_height": ("body_base_{}", "body_crest_{}"),
    "body_thickness": ("body_inner_{}", "body_outer_{}"),
}
LINES = {
    key: tuple(end.format(side) for end in ENDS[name]) for key, (name, side) in KEYS.items() if name in ENDS
}
LANDMARKS = tuple(dict.fromkeys(end for ends in LINES.values() for end in ends))
_CODES = {definition.code.lower(): name for name, definition in DEFINITIONS.items() if definition.code} | {
    "mlt": "mandibular_length",
    **dict.fromkeys(["hmf", "hml"], "body_height"),
    **dict.fromkeys(["tmf", "tml"], "body_thickness"),
}


def parts_of(key: str) -> set[str]:
    name, side = KEYS[key]
    return {part.format(side) for part in DEFINITIONS[name].parts}


def sides_of(name: str, values: Mapping[str, float]) -> list[float]:
    return [values[key] for key in on_both_sides(name) if key in values]


def with_means(values: Mapping[str, float]) -> dict[str, float]:
    """In the table's order, each measurement with two sides preceded by the mean of those present."""
    ordered = {}
    for name in DEFINITIONS:
        if sides := sides_of(name, values):
            ordered[name] = sum(sides) / len(sides)
        ordered |= {key: values[key] for key in (name, *on_both_sides(name)) if key in values}
    return ordered


def standard_name(typed: str) -> str:
    """Any case, spaces or hyphens, or a FORDISC code: `XRH left` is `max_ramus_height_left`."""
    first, *rest = typed.lower().replace("-", " ").replace("_", " ").split() or [""]
    return "_".join([_CODES.get(first, first), *rest])


def excluded_keys(names: Iterable[str]) -> set[str]:
    """The keys that the analyst rules out by naming measurements or parts, with or without a side."""
    keys = set()
    for typed in [names] if isinstance(names, str) else names:
        name = standard_name(typed)
        meant = {name, *on_both_sides(name)}
        if not (found := {key for key in KEYS if meant & {key, *parts_of(key)}}):
            raise InputError(
                f"Cannot exclude {typed!r}. Name a measurement ({', '.join(DEFINITIONS)}) or a part "
                "(condyle, coronoid, ramus, angle, body, chin), with _left or _right for one side."
            )
        keys |= found
    return keys


def in_words(key: str) -> str:
    """`condyle_left` is "left condyle"."""
    *first, last = key.split("_")
    return " ".join([last, *first] if last in SIDES else [*first, last])


def short_name(key: str) -> str:
    """The cranium's codes, and distances, stay as they are."""
    return in_words(key) if key in KEYS or key in DEFINITIONS else key


def listed(keys: Collection[str]) -> str:
    more = f" and {len(keys) - MAX_LISTED:,} more" if len(keys) > MAX_LISTED else ""
    return ", ".join(map(short_name, islice(keys, MAX_LISTED))) + more
