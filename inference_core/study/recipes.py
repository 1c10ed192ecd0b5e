"""Each way to fit a model to people of known sex."""

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from inference_core.arrays import Flags, Floats
from inference_core.errors import InputError
from inference_core.methods.calibration import POPULATION_SIZE_SD
from inference_core.methods.model import Model, load_model
from inference_core.methods.osteometric.discriminant import fit_discriminant
from inference_core.methods.osteometric.variables import Sample, for_a_discriminant
from inference_core.methods.pointnet.classifier import Classifier, calibrated, fit_classifier, fit_regression
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.learning import POOL_CLOUDS, History, Lesson, Schedule, seeded
from inference_core.methods.pointnet.reading import Embedded, embed_clouds, sample_clouds
from inference_core.methods.pointnet.supervised import teach_sex
from inference_core.progress import Progress, silent, steps
from inference_core.study.specimens import Specimen
from inference_core.study.splits import interleaved, sexes_of
from inference_core.version import __version__

if TYPE_CHECKING:  # scikit-learn loads only where it is used
    from inference_core.methods.osteometric.selection import Selection

SCHEDULES = {
    "finetune": Schedule(3e-5, epochs=30, patience=5, degrees=0.5, keeps_norms=True),
    "paper": Schedule(3e-4, epochs=50, patience=5),
    "hierarchical": Schedule(1e-3, epochs=50, patience=8),
}
MIN_TO_FIT = 4  # of each sex
MIN_TO_CALIBRATE = 3  # of both


@dataclass(frozen=True)
class Embedder:
    """It embeds each jaw once, so the folds of a frozen encoder share the work."""

    encoder: Encoder
    _known: dict[tuple[str, str | None], Embedded] = field(default_factory=dict)

    def embed(self, specimen: Specimen) -> Embedded:
        if (key := (specimen.entry.name, specimen.digest)) not in self._known:
            self._known[key] = embed_clouds(self.encoder, sample_clouds(specimen.jaw(), self.encoder.points))
        return self._known[key]

    def embed_all(self, people: Sequence[Specimen], progress: Progress) -> tuple[Floats, Floats]:
        """One row a person, and the mean change for one SD of population size."""
        found = [self.embed(person) for person in steps(people, "reading the jaws", progress)]
        growth = np.mean([one.growth for one in found], 0)
        return np.array([one.mean for one in found]), POPULATION_SIZE_SD * growth


@dataclass(frozen=True)
class Fitted:
    model: Model
    embedder: Embedder | None
    history: History = field(default_factory=list)
    selection: "Selection | None" = None

    @classmethod
    def of(cls, model: Model) -> "Fitted":
        return cls(model, Embedder(model.encoder) if model.encoder else None)


class Fitter:
    """For jaws, `recipe` is "measurements", "frozen" or one of `SCHEDULES`, and `start` replaces the shipped
    encoder. For other bones it is "workflow" or one of `RECIPES_OF_LENGTHS`.
    """

    def __init__(
        self,
        recipe: str,
        points: int,
        seed: int,
        checkpoints: Path | None = None,
        start: Encoder | None = None,
    ) -> None:
        self.recipe, self.points, self.seed = recipe, points, seed
        self._folder, self._checkpoints = checkpoints, set[Path]()
        self._start = start

    @cached_property
    def _frozen(self) -> Embedder:
        return Embedder(self._copy(self._start or cast(Encoder, load_model().encoder)))

    def fit(
        self, people: Sequence[Specimen], progress: Progress = silent, validation: Flags | None = None
    ) -> Fitted:
        """A network stops early and is calibrated on `validation`: by default, a quarter of the people."""
        usable = [person for person in people if not person.refusal]
        whole = [person for person in usable if person.is_whole]
        needed = whole if self.recipe in ("frozen", *SCHEDULES) else usable
        if np.bincount(sexes_of(needed), minlength=2).min() < MIN_TO_FIT:
            raise InputError(f"A fold would be fitted on fewer than {MIN_TO_FIT} of one sex. Use more folds.")
        if usable[0].entry.bone != "mandible":
            return self._fit_lengths(usable, progress)
        discriminant = fit_discriminant([person.measurements for person in usable], sexes_of(usable))
        if self.recipe == "measurements":
            return Fitted.of(Model(None, None, discriminant))
        if self.recipe == "frozen":
            classifier = self._probe(whole, progress)
            return Fitted(Model(self._frozen.encoder, classifier, discriminant), self._frozen)
        if validation is None:
            held = interleaved(whole, 4, 4, self.seed)
        else:
            held = validation[[person.is_whole for person in people]]
        embedder, classifier, history = self._train_network(whole, held, progress)
        return Fitted(Model(embedder.encoder, classifier, discriminant), embedder, history)

    def remove_checkpoints(self) -> None:
        for file in self._checkpoints:
            file.unlink(missing_ok=True)

    def _fit_lengths(self, people: Sequence[Specimen], progress: Progress) -> Fitted:
        sample, values = sample_of(people).usable(), [person.measurements for person in people]
        discriminant = fit_discriminant(
            values, sample.is_female, for_a_discriminant(sample), people[0].entry.bone
        )
        if self.recipe == "discriminant":
            return Fitted.of(Model(None, None, discriminant))
        from inference_core.methods.osteometric.selection import select

        selection = select(sample, None if self.recipe == "workflow" else self.recipe, self.seed, progress)
        return Fitted(Model(None, None, discriminant, linear=selection.model), None, selection=selection)

    def _copy(self, encoder: Encoder) -> Encoder:
        copy = deepcopy(encoder)
        copy.points = self.points
        return copy

    def _probe(self, people: Sequence[Specimen], progress: Progress) -> Classifier:
        embeddings, shift = self._frozen.embed_all(people, progress)
        return fit_classifier(embeddings, sexes_of(people), shift)

    def _train_network(
        self, people: Sequence[Specimen], held: Flags, progress: Progress
    ) -> tuple[Embedder, Classifier, History]:
        """Only those `held` calibrate: jaws that taught the encoder lie farther apart than new ones."""
        if held.sum() < MIN_TO_CALIBRATE:
            raise InputError("A fold would have too few people to validate a network on. Use more folds.")
        sexes, schedule = sexes_of(people), SCHEDULES[self.recipe]
        lesson = lesson_of(people, held, self.points, self.seed, self._checkpoint(people, held), progress)
        if self.recipe == "finetune":
            encoder = self._copy(self._frozen.encoder)
            start = self._probe(list(compress(people, ~held)), progress)
        else:
            with seeded(self.seed):
                encoder = Encoder("flat" if self.recipe == "paper" else "hierarchical", self.points)
            start = None
        history = teach_sex(encoder, sexes, schedule, lesson, start)
        embedder = Embedder(encoder)
        embeddings, shift = embedder.embed_all(people, progress)
        pipeline = fit_regression(embeddings[~held], sexes[~held])
        scores = pipeline.decision_function(embeddings[held])
        return embedder, calibrated(pipeline, embeddings[held], sexes[held], shift, scores), history

    def _checkpoint(self, people: Sequence[Specimen], held: Flags) -> Path | None:
        if self._folder is None:
            return None
        jaws = [(person.digest, person.centroid_size, person.entry.sex) for person in people]
        key = (__version__, self.recipe, SCHEDULES[self.recipe], self.points, self.seed, jaws, held.tolist())
        file = self._folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.pt"
        self._checkpoints.add(file)
        return file


def sample_of(people: Sequence[Specimen]) -> Sample:
    values, groups = [person.measurements for person in people], [person.entry.group for person in people]
    return Sample.of(values, sexes_of(people), groups)


def lesson_of(
    people: Sequence[Specimen],
    held: Flags,
    points: int,
    seed: int,
    checkpoint: Path | None,
    progress: Progress,
) -> Lesson:
    pools = [
        sample_clouds(person.jaw(), POOL_CLOUDS * points, seed, count=1)[0]
        for person in steps(people, "sampling points", progress)
    ]
    training, validation = (np.flatnonzero(members).tolist() for members in (~held, held))
    return Lesson(pools, training, validation, seed, checkpoint, progress)
