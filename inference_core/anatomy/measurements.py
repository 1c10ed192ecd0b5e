"""The measurements that a jaw's intact parts support, and the reason for each that they do not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inference_core.anatomy import mandibulometer
from inference_core.anatomy.completeness import Piece
from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.landmarks import find_landmarks
from inference_core.anatomy.sections import SYMPHYSIS, section
from inference_core.anatomy.template import Region
from inference_core.arrays import Floats
from inference_core.osteometry import KEYS, PARTS, SIDES, in_words, parts_of, with_means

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
CREST_HEIGHTS = ("chin_height", "body_height")  # their second end is the alveolar crest
MIN_CREST_MM = 22.0  # a body with sockets is higher
EXCLUDED = "Excluded by the analyst."
ACROSS_A_BREAK = "It would span a break between pieces."
UNDER_TEETH = "Tooth crowns seem to hide the crest. Give the bone without its teeth."
NO_INCISORS = "Without the chin, tooth crowns cannot be told from the crest."
RESORBED = "The sockets have resorbed."


@dataclass(frozen=True)
class Osteometry:
    values: dict[str, float]  # see `with_means`
    absent: dict[str, str]  # the reason for each
    landmarks: dict[str, Floats]  # in the input's own coordinates


def measure_pieces(pieces: Sequence[Piece], excluded: Collection[str] = ()) -> Osteometry:
    """Each piece is measured alone: nothing is mirrored, and no distance crosses a break."""
    values: dict[str, float] = {}
    landmarks: dict[str, Floats] = {}
    absent = dict.fromkeys(excluded, EXCLUDED)
    for piece in pieces:
        marks = find_landmarks(piece.jaw, piece.intact)
        keys = [key for key in KEYS if parts_of(key) <= piece.intact]
        values |= _read(piece.jaw, marks, keys)
        for key, reason in _false_crests(piece, values, keys).items():
            name, side = KEYS[key]
            del marks[ENDS[name][1].format(side)]
            absent.setdefault(key, reason)
        landmarks |= {name: piece.jaw.from_frame(place) for name, place in marks.items()}
    intact = {part for piece in pieces for part in piece.intact}
    for key in KEYS.keys() - values.keys():
        lost = [in_words(part) for part in PARTS if part in parts_of(key) - intact]
        absent.setdefault(key, f"Missing or damaged: {', '.join(lost)}." if lost else ACROSS_A_BREAK)
    return Osteometry(
        with_means({key: value for key, value in values.items() if key not in absent}),
        {key: absent[key] for key in KEYS if key in absent},
        landmarks,
    )


def _read(jaw: Jaw, landmarks: Mapping[str, Floats], keys: Collection[str]) -> dict[str, float]:
    values = {}
    for key in keys:
        name, side = KEYS[key]
        if name in ENDS:
            start, end = (landmarks[mark.format(side)] for mark in ENDS[name])
            values[key] = float(np.linalg.norm(start - end))
    if "mandibular_angle" in keys:
        device = mandibulometer.set_up(jaw)
        values["mandibular_angle"] = device.degrees
        for side, sign in SIDES.items():
            condyle = jaw.points_of(Region.CONDYLE, sign)
            values[f"max_ramus_height_{side}"] = device.reach(condyle, device.along_board)
        if "mandibular_length" in keys:
            chin = jaw.aligned.vertices[jaw.regions == Region.CHIN]
            values["mandibular_length"] = device.reach(chin, device.along_table)
    return values


def _false_crests(piece: Piece, values: Mapping[str, float], keys: Collection[str]) -> dict[str, str]:
    """The heights whose upper end is no alveolar crest."""
    heights = [key for key in keys if KEYS[key][0] in CREST_HEIGHTS]
    if "chin" not in piece.intact:
        return dict.fromkeys(heights, NO_INCISORS)
    if section(piece.jaw, SYMPHYSIS).ends_in_a_tooth:
        return dict.fromkeys(heights, UNDER_TEETH)
    return {key: RESORBED for key in heights if values[key] < MIN_CREST_MM}
