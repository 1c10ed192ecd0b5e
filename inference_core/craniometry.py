"""The names of a cranium's landmarks and measurements. Slicer's own process imports this: keep it light."""

import re
from typing import NamedTuple

_SIDES = {"l": "left", "r": "right"}
# Each one's name, and where it is. The two sides share an entry.
_PLACES = {
    "g": ("glabella", "the foremost point between the brow ridges, in the midline"),
    "op": ("opisthocranion", "the midline point farthest from glabella"),
    "n": ("nasion", "where the nasal and frontal bones meet, in the midline"),
    "op_n": ("opisthocranion from nasion", "the midline point farthest from nasion"),
    "eu": ("euryon", "the outermost point of the vault"),
    "zy": ("zygion", "the outermost point of the zygomatic arch"),
    "ra": ("radiculare", "the deepest point of the zygomatic root's outer side"),
    "ast": ("asterion", "where the temporal, parietal and occipital bones meet"),
    "ba": ("basion", "the front edge of the foramen magnum, in the midline"),
    "en_ba": ("endobasion", "the inner rim of the foramen magnum, behind basion"),
    "o": ("opisthion", "the back edge of the foramen magnum, in the midline"),
    "foram": ("foraminolaterale", "the edge of the foramen magnum where it is widest"),
    "alv": ("alveolon", "the midline point of the palate, level with the ends of the tooth ridges"),
    "ecm": ("ectomolare", "the outermost point of the upper tooth ridge"),
    "pr": ("prosthion", "the foremost point of the tooth ridge, between the upper central incisors"),
    "ns": ("nasospinale", "the lowest point of the nasal aperture's rim"),
    "al": ("alare", "the outermost point of the nasal aperture's rim"),
    "zma": ("zygomaxillare anterior", "the lower end of the zygomaxillary suture, on the face"),
    "zo": ("zygoorbitale", "where the zygomaxillary suture crosses the orbit's rim"),
    "ftm": ("frontomalare temporale", "the outermost point of the frontozygomatic suture"),
    "ft": ("frontotemporale", "the innermost point of the temporal line, above the brow"),
    "b": ("bregma", "where the coronal and sagittal sutures meet"),
    "l": ("lambda", "where the sagittal and lambdoid sutures meet"),
    "po": ("porion", "the top of the ear canal's rim"),
    "ms": ("mastoidale", "the tip of the mastoid process"),
    "d": ("dacryon", "where the frontal, lacrimal and maxillary bones meet"),
    "ec": ("ectoconchion", "the orbit's outer rim, on its long axis"),
    "orb_d": ("lower orbit", "the orbit's lower rim, halfway along it"),
    "orb_u": ("upper orbit", "the orbit's upper rim, opposite the lower point"),
}
# In the order of a file that does not name them.
LANDMARKS = (
    *("g", "op", "n", "op_n", "eu_l", "eu_r", "zy_l", "zy_r", "ra_l", "ra_r", "ast_l", "ast_r", "ba"),
    *("en_ba", "o", "foram_l", "foram_r", "alv", "ecm_l", "ecm_r", "pr", "ns_l", "ns_r", "al_l", "al_r"),
    *("zma_l", "zma_r", "zo_l", "zo_r", "ftm_l", "ftm_r", "ft_l", "ft_r", "b", "l", "po_l", "ms_l", "po_r"),
    *("ms_r", "d_l", "ec_l", "orb_d_l", "orb_u_l", "d_r", "ec_r", "orb_d_r", "orb_u_r"),
)
MIDLINE = tuple(name for name in LANDMARKS if name in _PLACES)
PAIRS = tuple((f"{name}_l", f"{name}_r") for name in _PLACES if name not in MIDLINE)


class Length(NamedTuple):
    title: str
    ends: tuple[str, str]
    human_range: tuple[float, float]  # in mm, and wide: it catches a wrong unit or a slipped digit


def _breadth(title: str, landmark: str, low: float, high: float) -> Length:
    return Length(title, (f"{landmark}_l", f"{landmark}_r"), (low, high))


def _sided(code: str, title: str, ends: tuple[str, str], low: float, high: float) -> dict[str, Length]:
    return {
        f"{code}_{side.upper()}": Length(
            f"{word.capitalize()} {title}", (ends[0].format(side), ends[1].format(side)), (low, high)
        )
        for side, word in _SIDES.items()
    }


MEASUREMENTS = {
    "GOL": Length("Cranial length", ("g", "op"), (140, 225)),
    "NOL": Length("Nasio-occipital length", ("n", "op_n"), (138, 222)),
    "XCB": _breadth("Cranial breadth", "eu", 105, 185),
    "ZYB": _breadth("Bizygomatic breadth", "zy", 98, 170),
    "BBH": Length("Basion-bregma height", ("ba", "b"), (100, 170)),
    "BNL": Length("Basion-nasion length", ("n", "ba"), (75, 130)),
    "BPL": Length("Basion-prosthion length", ("ba", "pr"), (70, 132)),
    "MAB": _breadth("Maxillo-alveolar breadth", "ecm", 42, 88),
    "MAL": Length("Maxillo-alveolar length", ("alv", "pr"), (33, 75)),
    "AUB": _breadth("Biauricular breadth", "ra", 90, 158),
    "NPH": Length("Upper facial height", ("n", "pr"), (42, 95)),
    "WFB": _breadth("Least frontal breadth", "ft", 70, 122),
    "UFBR": _breadth("Upper facial breadth", "ftm", 78, 128),
    **_sided("NLH", "nasal height", ("n", "ns_{}"), 32, 72),
    "NLB": _breadth("Nasal breadth", "al", 15, 40),
    **_sided("OBB", "orbital breadth", ("d_{}", "ec_{}"), 28, 54),
    **_sided("OBH", "orbital height", ("orb_d_{}", "orb_u_{}"), 22, 48),
    "EKB": _breadth("Biorbital breadth", "ec", 75, 120),
    "DKB": _breadth("Interorbital breadth", "d", 10, 38),
    "FRC": Length("Frontal chord", ("n", "b"), (85, 140)),
    "PAC": Length("Parietal chord", ("b", "l"), (80, 148)),
    "OCC": Length("Occipital chord", ("o", "l"), (72, 132)),
    "FOL": Length("Foramen magnum length", ("ba", "o"), (24, 54)),
    "FOB": _breadth("Foramen magnum breadth", "foram", 19, 44),
    **_sided("MDH", "mastoid height", ("po_{}", "ms_{}"), 12, 52),
    "ASB": _breadth("Biasterionic breadth", "ast", 82, 140),
    "ZMB": _breadth("Bimaxillary breadth", "zma", 70, 128),
    "ZOB": _breadth("Zygoorbitale breadth", "zo", 28, 90),
}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def _spellings(names: tuple[str, ...], side: str) -> list[str]:
    marks = (side, _SIDES[side]) if side else ("",)
    return [
        _letters(way) for name in names for mark in marks for way in (name + mark, mark[1:] and mark + name)
    ]


def _parts(landmark: str) -> tuple[str, str]:
    return (landmark, "") if landmark in MIDLINE else (landmark[:-2], landmark[-1])


_LANDMARK_OF = {
    spelling: landmark
    for landmark in LANDMARKS
    for name, side in [_parts(landmark)]
    for spelling in _spellings((name, _PLACES[name][0]), side)
    if spelling
} | {"eba": "en_ba"}
_CODE_OF = {
    spelling: key
    for key in MEASUREMENTS
    for code, _, side in [key.lower().partition("_")]
    for spelling in [*_spellings((code,), side), *[code] * (side == "l")]
    if spelling
} | {"ufht": "NPH"}


def cranial_landmark(label: str) -> str | None:
    """`Zy L`, `zygion_left` and `Left zygion` are `zy_l`."""
    return _LANDMARK_OF.get(_letters(label))


def cranial_code(heading: str) -> str | None:
    """`nlh (mm)`, `NLHL` and `Nasal height (NLH)` are `NLH_L`: without a side, the left is meant."""
    plain = re.sub(r"[(\[ _]\s*(mm|cm)\b", " ", heading.lower())
    if code := _CODE_OF.get(_letters(plain)):
        return code
    inside = re.search(r"\((.+?)\)", plain)
    side = re.search(r"\b(l|r|left|right)\b", plain)
    if not (inside and _letters(inside[1]) in _CODE_OF):
        return None
    return _CODE_OF.get(_letters(inside[1]) + (side[1] if side else "")) or _CODE_OF[_letters(inside[1])]


def other_side(code: str) -> str | None:
    stem, _, side = code.partition("_")
    return f"{stem}_{'R' if side == 'L' else 'L'}" if side and code in MEASUREMENTS else None


def describe_landmark(landmark: str) -> str:
    name, side = _parts(landmark)
    title, place = _PLACES[name]
    return f"{_SIDES.get(side, '')} {title}: {place}".strip().capitalize()
