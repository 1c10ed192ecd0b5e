"""What a study found, and the record that stands for it in JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from inference_core.arrays import Flags, Floats
from inference_core.methods.model import Model
from inference_core.methods.pointnet.learning import History
from inference_core.osteometry import DEFINITIONS, on_both_sides
from inference_core.study.collection import Collection
from inference_core.study.metrics import Outcome, agreement, count_calls, proportion, summarize
from inference_core.study.predictions import Prediction
from inference_core.study.specimens import Specimen
from inference_core.study.splits import sexes_of

if TYPE_CHECKING:  # scikit-learn loads only where it is used
    from inference_core.study.workflow import Workflow

RECORD_VERSION = 1
THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
AGE_BANDS = {"18 to 29": 30, "30 to 44": 45, "45 to 59": 60, "60 to 74": 75, "75 and over": np.inf}
MIN_PAIRS = 3
MAX_LEVELS = 30


@dataclass(frozen=True)
class Study:
    model: Model
    collection: Collection = field(repr=False)
    validation: dict[str, Any] = field(repr=False)  # see `validation_of`
    predictions: Sequence[Prediction] = field(repr=False)  # one for each person tested
    size_alone: Sequence[Outcome] = field(repr=False)  # of the same people
    warnings: Sequence[str]
    recipe: str | None = None  # None if the model was given
    history: History = field(default_factory=list, repr=False)  # of the model's network
    is_held_out: bool = True
    workflow: "Workflow | None" = None

    @cached_property
    def is_female(self) -> Flags:
        return sexes_of([prediction.specimen for prediction in self.predictions])

    @cached_property
    def figures(self) -> dict[str, Any]:
        return self.validation | {
            "size_alone": summarize(self.size_alone, self.is_female),
            "by_threshold": [self._at(threshold) for threshold in THRESHOLDS],
            "by_age": self._split_by(_age_band),
            "by_group": self._split_by(lambda specimen: specimen.entry.group),
            "by_site": self._split_by(lambda specimen: specimen.entry.site),
            "calipers": {name: agreement(*pairs.T) for name, pairs in self.caliper_pairs.items()},
        }

    @cached_property
    def caliper_pairs(self) -> dict[str, Floats]:
        """(people, 2): our measurement and the table's. A value without a side is set against the mean."""
        jaws = [person for person in self.collection.people if person.entry.path and not person.refusal]
        pairs = {name: [pair for jaw in jaws if (pair := _caliper_pair(jaw, name))] for name in DEFINITIONS}
        return {name: np.array(found) for name, found in pairs.items() if len(found) >= MIN_PAIRS}

    def record(self) -> dict[str, Any]:
        return {
            "format_version": RECORD_VERSION,
            "model": self.model.name,
            "model_sha256": self.model.sha256,
            "method": self.model.method,
            "bone": self.model.bone,
            "held_out": self.is_held_out,
            **({"recipe": self.recipe, "cross_validation": self.figures} if self.recipe else self.figures),
            **({"workflow": self.workflow.record} if self.workflow else {}),
            "left_out": self.collection.left_out,
            "warnings": list(self.warnings),
        }

    def _at(self, threshold: float) -> dict[str, Any]:
        calls = np.array([prediction.call_at(threshold) for prediction in self.predictions])
        is_called = calls != "indeterminate"
        is_right = calls == np.where(self.is_female, "female", "male")
        return {
            "threshold": threshold,
            "called": proportion(is_called),
            "right": proportion(is_right[is_called]),
            "wrong_women": proportion((is_called & ~is_right)[self.is_female]),
            "wrong_men": proportion((is_called & ~is_right)[~self.is_female]),
        }

    def _split_by(self, level_of: Callable[[Specimen], str]) -> dict[str, Any]:
        levels = np.array([level_of(prediction.specimen) for prediction in self.predictions])
        names, counts = np.unique(levels, return_counts=True)
        outcomes = [prediction.outcome for prediction in self.predictions]
        return {
            name or "not recorded": summarize(
                [outcomes[index] for index in np.flatnonzero(levels == name)], self.is_female[levels == name]
            )
            for name in sorted(names[np.argsort(-counts, kind="stable")[:MAX_LEVELS]].tolist())
            if any(names)
        }


def validation_of(predictions: Sequence[Prediction], protocol: str) -> dict[str, Any]:
    """The part of a study that a model file carries."""
    is_female = sexes_of([prediction.specimen for prediction in predictions])
    return {
        "protocol": protocol,
        **summarize([prediction.outcome for prediction in predictions], is_female),
        "own_population": count_calls([one.own_population for one in predictions], is_female),
    }


def _age_band(specimen: Specimen) -> str:
    age = specimen.entry.age
    return "" if age is None else next(band for band, end in AGE_BANDS.items() if age < end)


def _caliper_pair(jaw: Specimen, name: str) -> tuple[float, float] | None:
    sides = [key for key in on_both_sides(name) if key in jaw.entry.calipers]
    keys = [key for key in sides or [name] if key in jaw.entry.calipers and key in jaw.measurements]
    if not keys:
        return None
    ours, theirs = np.mean([(jaw.measurements[key], jaw.entry.calipers[key]) for key in keys], 0)
    return ours, theirs
