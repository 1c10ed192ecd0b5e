"""From a collection of known sex to a model that carries its own validation."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from inference_core.arrays import Flags, Integers
from inference_core.bones import Bone
from inference_core.craniometry import MEASUREMENTS
from inference_core.errors import InputError
from inference_core.formats.fingerprints import fingerprint
from inference_core.formats.model_files import read_model_file
from inference_core.methods.model import METHODS, load_model
from inference_core.methods.osteometric.allowances import ALLOWANCES
from inference_core.methods.pointnet.sampling import CLOUDS, POINTS
from inference_core.progress import Progress, silent, steps, within
from inference_core.study.choices import (
    FOLDS,
    RECIPES,
    RECIPES_OF_LENGTHS,
    Method,
    Recipe,
    check_points,
    check_seed,
)
from inference_core.study.collection import Cohort, Collection, PathName, gather, require
from inference_core.study.findings import Study, validation_of
from inference_core.study.predictions import Prediction, by_size_alone, predict, predict_all
from inference_core.study.recipes import SCHEDULES, Fitter
from inference_core.study.reference_sample import describe_sample, were_seen
from inference_core.study.specimens import Specimen
from inference_core.study.splits import deal_folds, interleaved, sexes_of
from inference_core.study.study_folder import STUDY_FILES, check_folder, save_study
from inference_core.version import __version__

MIN_OF_EACH_SEX = 5
MIN_FOR_A_NETWORK = 20
FINETUNE_FROM = 100  # whole jaws of each sex
FEW_OF_A_SEX = 30


def train(
    cohort: Cohort | PathName,
    out: PathName | None = None,
    *,
    method: Method | None = None,
    recipe: Recipe = "auto",
    points: int = POINTS,
    folds: int = FOLDS,
    seed: int = 0,
    name: str | None = None,
    description: str | None = None,
    progress: Progress = silent,
) -> Study:
    """Fit a model, which is the result's `model`, and test its recipe on people held out.

    With `out`, the model is saved there and the study beside it. `name` and `description`, of the
    collection, appear in every case report.
    """
    cohort, file = Cohort.of(cohort), Path(out).expanduser() if out else None
    entries, how = cohort.entries(), cohort.preparation(file)
    has_files = any(entry.path for entry in entries)
    method = method or ("pointnet" if has_files else "osteometric")
    _check_choices(method, recipe, points, folds, seed, has_files, entries[0].bone)
    if file:
        _check_output(file)
    collection = gather(entries, how, MIN_OF_EACH_SEX, progress)
    people = collection.people
    fitter = Fitter(_chosen(method, recipe, collection), points, seed, how.cache)
    if fitter.recipe == "paper":
        is_test, is_validation = _published_split(people, seed)
        fitted_on, split = list(compress(people, ~is_test)), is_test.astype(int)
        fitted = fitter.fit(fitted_on, within("Fitting", progress), is_validation[~is_test])
        predictions = predict_all(fitted, compress(people, is_test), progress)
        size_alone = list(compress(by_size_alone(people, split), is_test))
        protocol = f"Tested on {is_test.sum()} people of the same collection who took no part in the fit"
    else:
        fitted_on, split = people, deal_folds(people, min(folds, len(people)), seed)
        predictions = cross_validate(fitter, people, split, progress)
        fitted, size_alone = fitter.fit(people, within("Final fit", progress)), by_size_alone(people, split)
        protocol = f"Cross-validated by person in {split.max() + 1} folds"
    study = Study(
        fitted.model,
        collection,
        validation_of(predictions, protocol),
        predictions,
        size_alone,
        collection.warnings,
        fitter.recipe,
        fitted.history,
    )
    usable = [one for one in fitted_on if not one.refusal]
    if fitted.selection:
        from inference_core.study.workflow import describe_workflow

        own_folds, allowance = split[[not one.refusal for one in people]], ALLOWANCES[collection.bone]
        workflow = describe_workflow(usable, own_folds, fitted.selection, allowance, seed, progress)
        study = replace(study, workflow=workflow)
    study = _described(study, usable, fitter, name, description)
    if file:
        study.model.save(file)
        study = replace(study, model=replace(study.model, sha256=fingerprint(file).sha256))
        save_study(study, study_folder_of(file), progress)
    fitter.remove_checkpoints()
    return study


def cross_validate(
    fitter: Fitter, people: Sequence[Specimen], folds: Integers, progress: Progress
) -> list[Prediction]:
    """Every choice and every fit is made again without the fold's people."""
    predictions = {}
    for fold in range(count := folds.max() + 1):
        report = within(f"Fold {fold + 1} of {count}", progress)
        fitted = fitter.fit(list(compress(people, folds != fold)), report)
        for index in steps(np.flatnonzero(folds == fold).tolist(), "testing", report):
            predictions[index] = predict(fitted, people[index], fold + 1)
    return [predictions[index] for index in range(len(people))]


def study_folder_of(model_file: Path) -> Path:
    return model_file.with_name(f"{model_file.name.removesuffix('.safetensors')}-study")


def _check_choices(
    method: str, recipe: str, points: int, folds: int, seed: int, has_files: bool, bone: Bone
) -> None:
    if method not in METHODS or recipe not in RECIPES:
        raise InputError(f"The methods are {', '.join(METHODS)}, and the recipes {', '.join(RECIPES)}.")
    if method == "pointnet" and not has_files:
        raise InputError("PointNet++ needs meshes, masks or CTs, and the table has no column 'file'.")
    if recipe in RECIPES_OF_LENGTHS and bone == "mandible":
        raise InputError(f"The recipe {recipe} is for cranial measurements and for landmarks.")
    if method != "pointnet" and (recipe not in ("auto", *RECIPES_OF_LENGTHS) or points != POINTS):
        raise InputError(
            "That --recipe and --points are for the method pointnet, which needs the jaws' files."
        )
    if folds < 2:
        raise InputError("Cross-validation needs at least 2 folds.")
    if recipe == "paper" and folds != FOLDS:
        raise InputError("The recipe paper has a test set of its own, and takes no --folds.")
    check_points(points)
    check_seed(seed)


def _check_output(file: Path) -> None:
    """Before the long work, not after it."""
    if file.exists():
        try:
            read_model_file(file, *METHODS)
        except InputError as error:
            raise InputError(f"{file} exists, and is no model to replace. Choose another name.") from error
    check_folder(study_folder_of(file), STUDY_FILES)


def _chosen(method: str, recipe: str, collection: Collection) -> str:
    if method != "pointnet":
        return "measurements" if collection.bone == "mandible" else "workflow" if recipe == "auto" else recipe
    whole = [person for person in collection.people if person.is_whole]
    damaged = {
        one.entry.name: one.refusal or "Damaged. --method osteometric needs no whole jaws."
        for one in collection.people
        if not one.is_whole
    }
    require([person.entry for person in whole], MIN_OF_EACH_SEX, "whole jaws", damaged)
    if recipe in SCHEDULES and len(whole) < MIN_FOR_A_NETWORK:
        raise InputError(
            f"The recipe {recipe} trains a network, which needs at least {MIN_FOR_A_NETWORK} whole jaws, but "
            f"there are {len(whole)}. Leave out --recipe."
        )
    if recipe != "auto":
        return recipe
    return "finetune" if np.bincount(sexes_of(whole)).min() >= FINETUNE_FROM else "frozen"


def _published_split(people: Sequence[Specimen], seed: int) -> tuple[Flags, Flags]:
    """The test and the validation set. Jaws that are not whole are dealt apart, so as not to displace any."""
    is_whole, sets = np.array([person.is_whole for person in people]), np.zeros((2, len(people)), bool)
    for members in (is_whole, ~is_whole):
        sets[:, members] = [interleaved(list(compress(people, members)), 5, place, seed) for place in (5, 4)]
    return sets[0], sets[1]


def _described(
    study: Study, people: Sequence[Specimen], fitter: Fitter, name: str | None, description: str | None
) -> Study:
    seen = [one for person in people for one in study.collection.copies[person.entry.name]]
    sample = describe_sample(people, description or "A laboratory's own collection", seen)
    sample |= {"landmarks": study.collection.landmarks} if study.collection.landmarks else {}
    settings: dict[str, Any] = {"recipe": fitter.recipe, "seed": fitter.seed, "software": __version__}
    settings |= {"population_size_sd": ALLOWANCES[study.model.bone].size_sd}
    if study.model.encoder:
        settings |= {"points": fitter.points, "clouds": CLOUDS}
    is_chance = study.validation["intervals"].get("auc", [0])[0] <= 0.5
    kind = "Provisional model," if min(sample["male"], sample["female"]) < FEW_OF_A_SEX else "Model"
    caveat = [
        f"{kind} fitted on {sample['male']} men and {sample['female']} women of one collection, and tested "
        "only within it.",
        *(f"Sex was confounded with {factor} there." for factor in study.collection.confounders),
        *["Its validation does not show that it is better than chance."] * is_chance,
    ]
    model = replace(
        study.model,
        name=name or f"local-{fitter.recipe}-{len(people)}",
        caveat=" ".join(caveat),
        provenance={"settings": settings, "reference_sample": sample, "validation": study.validation},
    )
    warnings = [model.caveat, *study.warnings]
    if model.discriminant and model.bone == "cranium":
        given = {name for person in people for name in person.measurements}
        if dropped := [
            code for code in MEASUREMENTS if code in given and code not in model.discriminant.names
        ]:
            warnings.append(f"Not used, as over a tenth of the people lack them: {', '.join(dropped)}.")
    if fitter.recipe in ("frozen", "finetune") and (known := were_seen(load_model(), study.collection)):
        warnings.append(
            f"The shipped encoder learned from the shapes of {len(known)} of these people, though not "
            "from their sex. The figures may be a little optimistic."
        )
    return replace(study, model=model, warnings=warnings)
