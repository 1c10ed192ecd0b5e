"""The folder of a study: its report, record, predictions and landmarks."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from inference_core.anatomy.correspondence import counterparts
from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.cohorts.files import without_suffix
from inference_core.formats.landmarks import write_markups
from inference_core.methods.pointnet.reading import read_jaw
from inference_core.methods.verdict import Rules
from inference_core.osteometry import LANDMARKS
from inference_core.progress import Progress, steps
from inference_core.report.presentation import PEOPLE
from inference_core.report.results_table import write_table
from inference_core.report.rows import flatten
from inference_core.study.findings import Study
from inference_core.study.metrics import answered
from inference_core.study.predictions import Prediction
from inference_core.study.specimens import Specimen

STUDY_FILES = ("study.json", "study.html", "predictions.csv", "landmarks", "variables.csv")
SALIENCY_CASES = 6


def check_folder(folder: Path, names: Sequence[str]) -> None:
    """An earlier study may be replaced, which the first name marks. Nothing else may."""
    present = [name for name in names if (folder / name).exists()]
    if present and names[0] not in present:
        raise InputError(f"{folder} holds {present[0]}, which is not from a study. Choose another place.")
    nearest = next(place for place in (folder, *folder.resolve().parents) if place.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write in {nearest}. Choose another place.")


def save_study(study: Study, folder: Path, progress: Progress) -> None:
    from inference_core.report.study_report import Case, render_study, workflow_figures

    record, page, table, landmarks, variables = (folder / name for name in STUDY_FILES)
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(study.record(), indent=2), encoding="utf-8")
    files = _write_landmarks(study.collection.people, landmarks)
    tested = {prediction.specimen.entry.name: prediction for prediction in study.predictions}
    rows = {
        person.entry.name: _row(person, tested.get(person.entry.name), files.get(person.entry.name))
        for person in study.collection.people
    }
    for name, reason in study.collection.left_out.items():
        rows[name] = rows.get(name, {"input": name}) | {"status": "left out", "reason": reason}
    write_table([flatten(row) for row in rows.values()], table, first=())
    saliency = saliency_of_cases(study.predictions, progress)
    progress("Writing the report", 0)
    cases = [Case(rows[person.entry.name], person.thumbnail) for person in study.collection.people]
    outcomes = [prediction.outcome for prediction in study.predictions]
    scores = answered(outcomes, study.is_female), answered(study.size_alone, study.is_female)
    sample = study.model.provenance.get("reference_sample")
    variables.unlink(missing_ok=True)
    figures = None
    if found := study.workflow:
        write_table([flatten(row) for row in found.variables], variables, first=())
        figures = workflow_figures(
            found.record, found.variables, found.components, found.sample.is_female, found.shapley
        )
    page.write_bytes(
        render_study(
            study.record(), sample, cases, scores, saliency, study.caliper_pairs, study.history, figures
        )
    )


def saliency_of_cases(predictions: Sequence[Prediction], progress: Progress) -> dict[str, Floats]:
    """(cases, template vertices) for each sex's most confident right and wrong leans, by title."""
    judged = [
        (one, outcome[1]) for one in predictions if one.method == "pointnet" and (outcome := one.outcome)
    ]
    judged.sort(key=lambda pair: -abs(pair[1] - 0.5))
    chosen = []
    for is_right, (sex, people) in product((True, False), PEOPLE.items()):
        leans_female = (sex == "female") == is_right
        own = [one for one, p in judged if one.specimen.entry.sex == sex and (p > 0.5) == leans_female]
        title = f"{people}, {'rightly' if is_right else 'wrongly'} judged"
        chosen += [(title, one) for one in own[:SALIENCY_CASES]]
    maps: dict[str, list[Floats]] = {}
    for title, prediction in steps(chosen, "Finding the saliency", progress):
        jaw = prediction.specimen.jaw()
        encoder, classifier = prediction.model.encoder, prediction.model.classifier
        if encoder and classifier and (saliency := read_jaw(encoder, classifier, jaw, Rules()).saliency):
            maps.setdefault(title, []).append(saliency.magnitude[counterparts(jaw)])
    return {title: np.array(own) for title, own in maps.items()}


def _write_landmarks(people: Sequence[Specimen], folder: Path) -> dict[str, str]:
    """Every file has the same points in one order, as a Procrustes analysis needs."""
    for earlier in folder.glob("*.mrk.json"):
        earlier.unlink()
    files: dict[str, str] = {}
    taken = Counter[str]()
    for person in people:
        if person.landmarks:
            folder.mkdir(exist_ok=True)
            stem = re.sub(r"[^\w-]+", "_", without_suffix(person.entry.name)).strip("_-")[-60:]
            taken[stem.casefold()] += 1
            name = f"{stem}{f' ({count})' if (count := taken[stem.casefold()]) > 1 else ''}.mrk.json"
            write_markups(person.landmarks, folder / name, LANDMARKS)
            files[person.entry.name] = f"{folder.name}/{name}"
    return files


def _row(person: Specimen, prediction: Prediction | None, landmarks: str | None) -> dict[str, Any]:
    entry, outcome = person.entry, prediction and prediction.outcome
    refusal = prediction.refusal if prediction else person.refusal
    return {
        "input": entry.name,
        "status": "refused" if refusal else "estimated" if prediction else "fitted on",
        "recorded_sex": entry.sex,
        "sex": outcome[0] if outcome else "",
        "p_female": round(outcome[1], 4) if outcome else "",
        "fold": (prediction and prediction.fold) or "",
        "method": (prediction and prediction.method) or "",
        "person": entry.person,
        "age": entry.age or "",
        "group": entry.group,
        "site": entry.site,
        "reason": refusal or "",
        "damaged": list(person.damaged),
        "warnings": list(person.warnings),
        "landmarks": landmarks or "",
        "measurements": {
            name: round(value, 3 if entry.points else 1) for name, value in person.measurements.items()
        },
    }
