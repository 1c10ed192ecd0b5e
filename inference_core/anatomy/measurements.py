"""The measurements that a jaw's intact parts support, and the reason for each that they do not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from trimesh import transform_points

from inference_core.anatomy import mandibulometer
from inference_core.anatomy.completeness import Piece
from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.landmarks import find_landmarks
from inference_core.anatomy.sections import SYMPHYSIS, section
from inference_core.anatomy.template import Region
from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.osteometry import DEFINITIONS, KEYS, LINES, PARTS, SIDES, in_words, parts_of, with_means

CREST_HEIGHTS = ("chin_height", "body_height")  # their second end is the alveolar crest
MIN_CREST_MM = 22.0  # a body with sockets is higher
UNMOVED_MM = 0.02  # landmark files hold two decimals
MAX_OFF_BONE_MM = 5.0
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
    moved: dict[str, float]  # how far the analyst put each from where it was found


def measure_pieces(
    pieces: Sequence[Piece], excluded: Collection[str] = (), placed: Mapping[str, Floats] | None = None
) -> Osteometry:
    """Each piece is measured alone: nothing is mirrored, and no distance crosses a break.

    `placed` landmarks replace those found.
    """
    moved: dict[str, float] = {}
    values: dict[str, float] = {}
    landmarks: dict[str, Floats] = {}
    absent = dict.fromkeys(excluded, EXCLUDED)
    for piece in pieces:
        marks = find_landmarks(piece.jaw, piece.intact)
        for name, place in _moved(piece.jaw, marks, placed or {}).items():
            moved[name], marks[name] = float(np.linalg.norm(place - marks[name])), place
        keys = [key for key in KEYS if parts_of(key) <= piece.intact]
        values |= _read(piece.jaw, marks, keys)
        for key, reason in _false_crests(piece, values, keys).items():
            del marks[LINES[key][1]]
            absent.setdefault(key, reason)
        landmarks |= {name: piece.jaw.from_frame(place) for name, place in marks.items()}
    intact = {part for piece in pieces for part in piece.intact}
    for key in KEYS.keys() - values.keys():
        lost = [in_words(part) for part in PARTS if part in parts_of(key) - intact]
        absent.setdefault(key, f"Missing or damaged: {', '.join(lost)}." if lost else ACROSS_A_BREAK)
    values = {key: value for key, value in values.items() if key not in absent}
    _check_ranges(values, moved)
    return Osteometry(
        with_means(values),
        {key: absent[key] for key in KEYS if key in absent},
        landmarks,
        {name: distance for name, distance in moved.items() if name in landmarks},
    )


def _moved(jaw: Jaw, found: Mapping[str, Floats], placed: Mapping[str, Floats]) -> dict[str, Floats]:
    moved = {}
    for name in filter(placed.__contains__, found):
        place = transform_points([placed[name]], jaw.registration.to_frame)[0]
        if np.linalg.norm(place - found[name]) <= UNMOVED_MM:
            continue
        if (gap := np.linalg.norm(jaw.aligned.vertices - place, axis=1).min()) > MAX_OFF_BONE_MM:
            raise InputError(
                f"The {in_words(name)} was placed {gap:.0f} mm from the bone's surface. Put it on the bone, "
                "or correct the segmentation."
            )
        moved[name] = place
    return moved


def _check_ranges(values: Mapping[str, float], moved: Collection[str]) -> None:
    for key, value in values.items():
        low, high = DEFINITIONS[KEYS[key][0]].human_range
        if (ends := [end for end in LINES.get(key, ()) if end in moved]) and not low <= value <= high:
            raise InputError(
                f"With the {in_words(ends[0])} moved, the {in_words(key)} is {value:.0f} mm, but in people "
                f"it lies from {low} to {high} mm. Check the landmark."
            )


def _read(jaw: Jaw, landmarks: Mapping[str, Floats], keys: Collection[str]) -> dict[str, float]:
    values = {
        key: float(np.linalg.norm(landmarks[start] - landmarks[end]))
        for key, (start, end) in LINES.items()
        if key in keys
    }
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
