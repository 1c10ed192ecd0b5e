"""What every method concludes: a probability, its doubt, and a call only where both allow one.

Slicer's own process and `--help` import this: keep it light.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from inference_core.errors import InputError

Sex = Literal["female", "male", "indeterminate"]

MIN_TYPICALITY = 0.01
SIZE_STEP_PERCENT = 0.5
MAX_SIZE_CHANGE_PERCENT = 20


@dataclass(frozen=True)
class Rules:
    prior_female: float = 0.5
    threshold: float = 0.90
    own_population: bool = False  # the case is from the model's population, so size needs no allowance

    def __post_init__(self) -> None:
        if not 0.01 <= self.prior_female <= 0.99:
            raise InputError(f"The prior of female must lie from 0.01 to 0.99, not at {self.prior_female}.")
        if not 0.5 <= self.threshold <= 0.99:
            raise InputError(f"The threshold must lie from 0.5 to 0.99, not at {self.threshold}.")


@dataclass(frozen=True)
class Verdict:
    p_female: float
    interval: tuple[float, float]
    likelihood_ratio: float  # of female to male
    typicality: dict[str, float]  # by sex: the share of that sex expected to lie farther from its mean
    threshold: float

    @property
    def is_atypical(self) -> bool:
        return max(self.typicality.values()) < MIN_TYPICALITY

    @property
    def favoured(self) -> Sex:
        """By the bone alone, whatever the prior."""
        return "female" if self.likelihood_ratio > 1 else "male"

    @property
    def sex(self) -> Sex:
        """A prior never makes a call that the bone speaks against."""
        posterior = self.p_female if self.favoured == "female" else 1 - self.p_female
        return self.favoured if posterior >= self.threshold and not self.is_atypical else "indeterminate"


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    check: Verdict | None  # another method's, which can only withhold the call

    @property
    def is_atypical(self) -> bool:
        return self.verdict.is_atypical or bool(self.check and self.check.is_atypical)

    @property
    def is_contradicted(self) -> bool:
        return bool(self.check and self.check.favoured != self.verdict.favoured)

    @property
    def sex(self) -> Sex:
        return "indeterminate" if self.is_atypical or self.is_contradicted else self.verdict.sex


@dataclass(frozen=True)
class SizeChange:
    percent: float
    sex: Sex  # the call at that size


def size_change(decide: Callable[[float], Decision]) -> SizeChange | None:
    """The least change of size that alters the call. `decide` takes the factor by which the jaw is scaled."""
    call = decide(1.0).sex
    for step in range(1, int(MAX_SIZE_CHANGE_PERCENT / SIZE_STEP_PERCENT) + 1):
        for percent in (-step * SIZE_STEP_PERCENT, step * SIZE_STEP_PERCENT):
            if (sex := decide(1 + percent / 100).sex) != call:
                return SizeChange(percent, sex)
    return None
