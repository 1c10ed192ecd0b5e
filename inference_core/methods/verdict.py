"""What every method concludes: a probability, its doubt, and a call only where both allow one."""

from dataclasses import dataclass
from typing import Literal

Sex = Literal["female", "male", "indeterminate"]

CALL_THRESHOLD = 0.90
MIN_TYPICALITY = 0.01


@dataclass(frozen=True)
class Verdict:
    p_female: float
    interval: tuple[float, float]
    typicality: dict[str, float]  # by sex: the share of that sex expected to lie farther from its mean

    @property
    def is_atypical(self) -> bool:
        return max(self.typicality.values()) < MIN_TYPICALITY

    @property
    def sex(self) -> Sex:
        if self.is_atypical or max(self.p_female, 1 - self.p_female) < CALL_THRESHOLD:
            return "indeterminate"
        return "female" if self.p_female > 0.5 else "male"
