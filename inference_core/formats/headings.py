"""What a sheet's headings mean."""

import re

from inference_core.craniometry import cranial_code
from inference_core.osteometry import DEFINITIONS, KEYS, standard_name

# The headings of each column, the plainest first.
HEADINGS = {
    "file": ("file", "filename", "file_name", "path", "file_path", "mesh"),
    "sex": ("recorded_sex", "sex", "gender"),
    "person": ("person", "person_id", "individual", "patient", "patient_id", "subject", "subject_id"),
    "id": ("id", "specimen", "specimen_id"),
    "age": ("age", "age_at_death"),
    "group": ("group", "population", "ancestry", "pop", "region"),
    "site": ("site", "centre", "center", "hospital"),
}
MANDIBULAR = dict.fromkeys([*DEFINITIONS, *KEYS])


def plain_heading(heading: str) -> str:
    """`Age (years)` is `age`, and `CDL_mm` is `bicondylar_breadth`."""
    name = standard_name(
        re.sub(r"[()\[\]]", " ", re.sub(r"\((?!left|right).*?\)|\[.*?\]", "", heading.lower()))
    )
    return re.sub(r"_(mm|deg|degrees|years)$", "", name)


def measurement_of(heading: str) -> str | None:
    """Of the mandible or the cranium."""
    return name if (name := plain_heading(heading)) in MANDIBULAR else cranial_code(heading)
