"""What a collection records about one specimen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from inference_core.bones import Bone
from inference_core.formats.points import Points

RecordedSex = Literal["female", "male"]
SEX_WORDS: dict[str, RecordedSex] = {
    **dict.fromkeys(["f", "fe", "female", "females", "w", "woman", "women", "♀"], "female"),
    **dict.fromkeys(["m", "ma", "male", "males", "man", "men", "♂"], "male"),
}


@dataclass(frozen=True)
class Entry:
    name: str  # unique in its cohort
    person: str
    sex: RecordedSex | None
    path: Path | None = None  # None in a table of measurements
    age: float | None = None
    group: str = ""
    site: str = ""
    calipers: Mapping[str, float] = field(default_factory=dict)
    points: Points = field(default_factory=dict)
    bone: Bone = "mandible"

    @property
    def is_female(self) -> bool:
        return self.sex == "female"
