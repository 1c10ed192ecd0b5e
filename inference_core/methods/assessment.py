"""Which method may judge a specimen, and how the two check each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inference_core.anatomy.jaw import Jaw
from inference_core.bones import NOUNS
from inference_core.errors import InputError
from inference_core.methods.calibration import ErrorRates
from inference_core.methods.model import Model
from inference_core.methods.osteometric import discriminant, linear
from inference_core.methods.pointnet import reading
from inference_core.methods.pointnet.saliency import Saliency
from inference_core.methods.verdict import Decision, Rules, SizeChange, Verdict, size_change
from inference_core.osteometry import DEFINITIONS, STABLE_MEASUREMENTS, in_words, listed

# Of the reference sample's mean size. The lower limit is set from published women: see docs/method.md.
ADULT_SIZES = (0.78, 1.25)
NEAR_CHANCE = 1 / 3  # of cases leaning to the wrong sex
MAX_SIZE_RATIO = 1.5  # of any other bone to its reference sample
ATYPICAL = "The {} is unlike both sexes of the reference sample, so no call is made."
CONTRADICTED = "The shape and the measurements lean to different sexes, so no call is made."
DISPUTED = "The chosen classifier and the discriminant lean to different sexes, so no call is made."

LengthReading = discriminant.Reading | linear.Reading


@dataclass(frozen=True)
class DiscriminantResult:
    verdict: Verdict
    measurements: tuple[str, ...]
    error_rates: ErrorRates  # of a discriminant on just those
    contributions: dict[str, float]  # to the log-odds of female
    classifier: str | None  # where the one that `train` chose gave the result


@dataclass(frozen=True)
class Assessment:
    method: str
    decision: Decision
    likelihood_ratio_cap: int
    size_change: SizeChange | None
    discriminant: DiscriminantResult | None
    saliency: Saliency | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Judges:
    """PointNet++ judges only a whole jaw. The discriminant checks it, or else judges alone."""

    main: reading.Reading | LengthReading
    check: discriminant.Reading | None
    refusal: str | None = None  # where the lean is too weak to be given

    @property
    def method(self) -> str:
        return reading.METHOD if isinstance(self.main, reading.Reading) else discriminant.METHOD

    def decide(self, scale: float = 1.0) -> Decision:
        return Decision(self.main.judge(scale), self.check.judge(scale) if self.check else None)


def choose_judges(
    model: Model,
    shape: reading.Reading | None,
    values: Mapping[str, float],
    rules: Rules,
    damaged: Sequence[str] = (),
) -> Judges:
    """For a specimen of adult size. Raises where there is not even a lean."""
    measured = model.discriminant.read(values, rules) if model.discriminant else None
    if shape:
        return Judges(shape, measured)
    if measured is None:
        raise InputError(" ".join([*_damage(damaged), _why_no_reading(model)]))
    if model.bone != "mandible":
        if model.bone == "other":  # it has no ranges
            _check_scale(measured)
        return _with_chosen(model.linear.read(values, measured) if model.linear else None, measured)
    doubt = _why_near_chance(measured)
    return Judges(measured, None, doubt and " ".join([*_damage(damaged), doubt]))


def _with_chosen(chosen: linear.Reading | None, measured: discriminant.Reading) -> Judges:
    """The chosen classifier gives the lean.

    It knows one population, and may rest on size. For another, the discriminant discounts size, so it says
    how sure that lean is wherever it expects to err less.
    """
    if chosen is None:
        return Judges(measured, None)
    if chosen.judge().favoured != measured.judge().favoured:
        return Judges(chosen, measured)
    is_surer = not measured.calibration.rules.own_population and _error(measured) < _error(chosen)
    return Judges(measured if is_surer else chosen, None)


def assess(
    model: Model,
    whole_jaw: Jaw | None,
    values: Mapping[str, float],
    rules: Rules,
    damaged: Sequence[str] = (),
) -> Assessment:
    check_size(values)
    shape = None
    if whole_jaw and model.encoder and model.classifier:
        shape = reading.read_jaw(model.encoder, model.classifier, whole_jaw, rules)
    judges = choose_judges(model, shape, values, rules, damaged)
    if judges.refusal:
        raise InputError(judges.refusal)
    decision, measured = judges.decide(), judges.check if shape else judges.main
    assert not isinstance(measured, reading.Reading)
    doubts = [ATYPICAL.format(NOUNS[model.bone])] * decision.is_atypical
    doubts += [CONTRADICTED if shape else DISPUTED] * decision.is_contradicted
    if measured and model.bone != "mandible":
        doubts += filter(None, [_why_near_chance(measured)])
    return Assessment(
        judges.method,
        decision,
        int(judges.main.calibration.counts.sum()),
        size_change(judges.decide),
        _result_of(measured) if measured else None,
        shape.saliency if shape else None,
        (*_damage(damaged), *doubts),
    )


def _damage(parts: Sequence[str]) -> list[str]:
    return [f"Missing, damaged or badly segmented: {', '.join(map(in_words, parts))}."] if parts else []


def _result_of(measured: LengthReading) -> DiscriminantResult:
    return DiscriminantResult(
        measured.judge(),
        measured.names,
        measured.calibration.error_rates(),
        dict(zip(measured.names, measured.contributions().tolist(), strict=True)),
        measured.model.classifier if isinstance(measured, linear.Reading) else None,
    )


def relative_size(values: Mapping[str, float]) -> float | None:
    """The sum of the lengths, over that in the mean adult."""
    lengths = [name for name in STABLE_MEASUREMENTS if name in values and DEFINITIONS[name].unit == "mm"]
    if not lengths:
        return None
    return sum(values[name] for name in lengths) / sum(DEFINITIONS[name].typical for name in lengths)


def check_size(values: Mapping[str, float]) -> None:
    if (size := relative_size(values)) and not ADULT_SIZES[0] <= size <= ADULT_SIZES[1]:
        raise InputError(
            f"The mandible is {size:.0%} of the mean adult size{', as a child is' if size < 1 else ''}. Only "
            "adults can be estimated; if this is one, check the units or voxel spacing."
        )


def _check_scale(measured: discriminant.Reading) -> None:
    size = np.exp(np.median(measured.offsets.mean(0)))
    if not 1 / MAX_SIZE_RATIO < size < MAX_SIZE_RATIO:
        raise InputError(f"The specimen is {size:.2g} times the size of the model's. Check the units.")


def _why_no_reading(model: Model) -> str:
    if model.discriminant is None:
        return f"The model {model.name} has no discriminant, so it can judge only a whole jaw."
    return f"An estimate needs some of these measurements: {', '.join(model.discriminant.names)}."


def _error(measured: LengthReading) -> float:
    return sum(rates["leans_wrong"] for rates in measured.calibration.error_rates().values()) / 2


def _why_near_chance(measured: LengthReading) -> str | None:
    if _error(measured) <= NEAR_CHANCE:
        return None
    women, men = (measured.calibration.error_rates()[sex]["leans_wrong"] for sex in ("female", "male"))
    return (
        f"What can be used ({listed(measured.names)}) is little better than chance: "
        f"{women:.0%} of women and {men:.0%} of men would lean the wrong way. More measurements are needed."
    )
