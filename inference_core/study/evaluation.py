"""Test a model on another collection."""

from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from inference_core.formats.points import check_same_set
from inference_core.methods.model import Model, load_model, shipped_model
from inference_core.progress import Progress, silent
from inference_core.study.choices import FOLDS
from inference_core.study.collection import Cohort, PathName, describe_reasons, gather
from inference_core.study.findings import Study, validation_of
from inference_core.study.predictions import by_size_alone, predict_all
from inference_core.study.recipes import Fitted
from inference_core.study.reference_sample import were_seen
from inference_core.study.splits import deal_folds, sexes_of
from inference_core.study.study_folder import STUDY_FILES, check_folder, save_study

MIN_OF_EACH_SEX = 1
SEEN = "The model was fitted on this person."


def evaluate(
    cohort: Cohort | PathName,
    *,
    model: Model | PathName | None = None,
    out: PathName | None = None,
    progress: Progress = silent,
) -> Study:
    """Test a model, by default the shipped one, on people of known sex. The study is saved in `out`."""
    cohort, folder = Cohort.of(cohort), Path(out).expanduser() if out else None
    given = model if isinstance(model, Model) else load_model(Path(model)) if model else None
    entries = replace(cohort, bone=cohort.bone or (given.bone if given else None)).entries()
    (fitted := Fitted.of(given or shipped_model(entries[0].bone))).model.check_bone(entries[0].bone)
    if folder:
        check_folder(folder, STUDY_FILES)
    collection = gather(entries, cohort.preparation(folder), MIN_OF_EACH_SEX, progress)
    if collection.landmarks:
        check_same_set(collection.landmarks, fitted.model.landmarks)
    people, seen = collection.people, were_seen(fitted.model, collection)
    is_tested = np.array([person.entry.name not in seen for person in people])
    new = [person for person in compress(people, is_tested) if not person.refusal]
    if is_held_out := len(set(sexes_of(new))) == 2:
        known = dict.fromkeys(sorted(seen), SEEN)
        collection = replace(collection, left_out=collection.left_out | known)
        protocol = "Tested on people whose files the model was not fitted on"
        notes = describe_reasons("Left out", known)
    else:
        is_tested[:] = True
        protocol = "NOT A VALIDATION: tested on the model's own reference sample"
        notes = [
            f"The model was fitted on {len(seen)} of these {len(people)} people, which leaves too few new "
            "ones to test. The figures are of all, and flatter the model."
        ]
    predictions = predict_all(fitted, compress(people, is_tested), progress)
    size_alone = list(compress(by_size_alone(people, deal_folds(people, FOLDS, 0)), is_tested))
    unjudged = {
        one.specimen.entry.name: one.refusal
        for one in predictions
        if one.refusal and not one.specimen.refusal
    }
    warnings = [*notes, *collection.warnings, *describe_reasons("Refused", unjudged)]
    validation = validation_of(predictions, protocol)
    study = Study(
        fitted.model, collection, validation, predictions, size_alone, warnings, is_held_out=is_held_out
    )
    if folder:
        save_study(study, folder, progress)
    return study
