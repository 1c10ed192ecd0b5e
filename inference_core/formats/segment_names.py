"""Which of a segmentation's segments is the mandible. Slicer's own process imports this: keep it light."""

import re
from collections.abc import Mapping

MANDIBLE_CODES = ("SCT^91609006^", "SRT^T-11180^")
# Whole names, so that "Mandibular canal" is not one. AMASSS writes MAND, and TotalSegmentator lower_jawbone.
MANDIBLE_NAMES = re.compile("mandible|mand[ií]bul[ae]|mand|lower jaw(bone)?|unterkiefer")
FILLER_WORDS = re.compile(r"\b(bone|segment|seg|segmentation|mask|label|\d+)\b")


def mandible_among[Key](segments: Mapping[Key, tuple[str, str]]) -> Key | None:
    """Of segments with a name and a terminology: by terminology, then by name. None if a choice is left."""
    coded = [key for key, (_, terminology) in segments.items() if _is_coded_as_mandible(terminology)]
    candidates = coded or list(segments)
    if len(candidates) > 1:
        candidates = [key for key in candidates if _is_named_mandible(segments[key][0])]
    return candidates[0] if len(candidates) == 1 else None


def _is_coded_as_mandible(terminology: str) -> bool:
    """By its type. A tumour may have the mandible as its region."""
    return any(kind.startswith(MANDIBLE_CODES) for kind in terminology.split("~")[2:3])


def _is_named_mandible(name: str) -> bool:
    words = re.sub(r"[\W_]+", " ", name.lower())
    return bool(MANDIBLE_NAMES.fullmatch(FILLER_WORDS.sub("", words).strip()))
