"""Which method may judge a specimen, and how the two check each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inference_core.anatomy.jaw import Jaw
from inference_core.errors import InputError
from inference_core.methods.calibration import ErrorRates
from inference_core.methods.model import Model
from inference_core.methods.osteometric import discriminant
from inference_core.methods.pointnet import reading
from inference_core.methods.pointnet.saliency import Saliency
from inference_core.methods.verdict import Decision, Rules, SizeChange, Verdict, size_change
from inference_core.osteometry import DEFINITIONS, STABLE_MEASUREMENTS, in_words

# Of the reference sample's mean size. The lower limit is set from published women: see docs/method.md.
ADULT_SIZES = (0.78, 1.25)
NEAR_CHANCE = 1 / 3  # of cases leaning to the wrong sex
ATYPICAL = "The jaw is unlike both sexes of the reference sample, so no call is made."
CONTRADICTED = "The shape and the measurements lean to different sexes, so no call is made."


@dataclass(frozen=True)
class DiscriminantResult:
    verdict: Verdict
    measurements: tuple[str, ...]
    error_rates: ErrorRates  # of a discriminant on just those


@dataclass(frozen=True)
class Assessment:
    method: str
    decision: Decision
    size_change: SizeChange | None
    discriminant: DiscriminantResult | None
    saliency: Saliency | None
    notes: tuple[str, ...]


def assess(
    model: Model,
    whole_jaw: Jaw | None,
    values: Mapping[str, float],
    rules: Rules,
    damaged: Sequence[str] = (),
) -> Assessment:
    """PointNet++ judges only a whole jaw. The discriminant checks it, or else judges alone."""
    _check_size(values)
    measured = model.discriminant.read(values, rules) if model.discriminant else None
    result = _result_of(measured) if measured else None
    shape = whole_jaw and reading.read_jaw(model.encoder, model.classifier, whole_jaw, rules)
    main = shape or measured
    damage = [f"Missing, damaged or badly segmented: {', '.join(map(in_words, damaged))}."] if damaged else []
    if main is None or (result and not shape and _is_near_chance(result)):
        raise InputError(" ".join([*damage, _why_no_estimate(model, result)]))

    def decide(scale: float) -> Decision:
        return Decision(main.judge(scale), measured.judge(scale) if shape and measured else None)

    decision = decide(1.0)
    doubts = [ATYPICAL] * decision.is_atypical + [CONTRADICTED] * decision.is_contradicted
    return Assessment(
        reading.METHOD if shape else discriminant.METHOD,
        decision,
        size_change(decide),
        result,
        shape.saliency if shape else None,
        (*damage, *doubts),
    )


def _result_of(measured: discriminant.Reading) -> DiscriminantResult:
    return DiscriminantResult(measured.judge(), measured.names, measured.calibration.error_rates())


def _check_size(values: Mapping[str, float]) -> None:
    lengths = [name for name in STABLE_MEASUREMENTS if name in values and DEFINITIONS[name].unit == "mm"]
    if not lengths:
        return
    size = sum(values[name] for name in lengths) / sum(DEFINITIONS[name].typical for name in lengths)
    if not ADULT_SIZES[0] <= size <= ADULT_SIZES[1]:
        raise InputError(
            f"The mandible is {size:.0%} of the mean adult size{', as a child is' if size < 1 else ''}. Only "
            "adults can be estimated; if this is one, check the units or voxel spacing."
        )


def _is_near_chance(result: DiscriminantResult) -> bool:
    return sum(rates["leans_wrong"] for rates in result.error_rates.values()) / 2 > NEAR_CHANCE


def _why_no_estimate(model: Model, result: DiscriminantResult | None) -> str:
    if model.discriminant is None:
        return f"The model {model.name} has no discriminant, so it can judge only a whole jaw."
    if result is None:
        return f"An estimate needs some of these measurements: {', '.join(model.discriminant.names)}."
    women, men = (result.error_rates[sex]["leans_wrong"] for sex in ("female", "male"))
    return (
        f"What can be used ({', '.join(map(in_words, result.measurements))}) is little better than chance: "
        f"{women:.0%} of women and {men:.0%} of men would lean the wrong way. More measurements are needed."
    )
