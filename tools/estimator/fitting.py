"""The sex model, fitted on everyone or without one fold. Both stages are kept in build/checkpoints."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from inference_core.anatomy.measurements import measure_pieces
from inference_core.arrays import Flags
from inference_core.methods.calibration import POPULATION_SIZE_SD
from inference_core.methods.model import Model, load_model
from inference_core.methods.osteometric.discriminant import fit_discriminant
from inference_core.methods.pointnet.encoder import POINTS, Encoder
from inference_core.methods.pointnet.reading import CLOUDS, fit_on_jaws
from inference_core.osteometry import DEFINITIONS
from tools.estimator.pretraining import pretrain
from tools.estimator.reference_jaws import cohort, prepared
from tools.reference_data import CHECKPOINTS, whole_masks

NAME = "pointnet-2"
MIN_PEOPLE_FOR_A_RANGE = 4


@cache
def model_without(fold: int | None) -> Model:
    name = "all" if fold is None else f"fold-{fold}"
    file = CHECKPOINTS / f"model-{name}.safetensors"
    if not file.exists():
        CHECKPOINTS.mkdir(parents=True, exist_ok=True)
        _fit(name, fold).save(file)
    return load_model(file)


def _fit(name: str, fold: int | None) -> Model:
    people, masks = cohort(), whole_masks()
    unlabelled = masks.file[~masks.person.isin(people.person[people.fold == fold])]
    encoder = _pretrained_encoder(name, unlabelled)
    people = people[people.fold != fold]
    is_female, pieces = people.is_female.to_numpy(), [prepared(file).pieces for file in people.file]
    measurements = [measure_pieces(own).values for own in pieces]
    men, women = np.bincount(is_female).tolist()
    provenance = {
        "settings": {"points": POINTS, "clouds": CLOUDS, "population_size_sd": POPULATION_SIZE_SD},
        "reference_sample": {
            "male": men,
            "female": women,
            "description": "Radiotherapy contours of North American head-and-neck cancer patients",
            "measurements": _ranges(measurements, is_female),
        },
    }
    return Model(
        encoder,
        fit_on_jaws(encoder, [own[0].jaw for own in pieces], is_female),
        fit_discriminant(measurements, is_female),
        NAME,
        f"Provisional model, not validated for casework: fitted on {men} men and only {women} women, "
        "all adult North American patients.",
        provenance,
    )


def _pretrained_encoder(name: str, masks: Iterable[Path]) -> Encoder:
    checkpoint = CHECKPOINTS / f"encoder-{name}.pt"
    if not checkpoint.exists():
        jaws = [jaw for file in masks if (jaw := prepared(file).whole_jaw)]
        torch.save(pretrain(jaws).state_dict(), checkpoint)
    encoder = Encoder()
    encoder.load_state_dict(torch.load(checkpoint))
    return encoder.eval()


def _ranges(people: Sequence[Mapping[str, float]], is_female: Flags) -> dict[str, dict[str, Any]]:
    ranges: dict[str, dict[str, Any]] = {name: {} for name in DEFINITIONS}
    for name in DEFINITIONS:
        for sex, members in (("female", is_female), ("male", ~is_female)):
            values = [person[name] for person in compress(people, members) if name in person]
            if len(values) >= MIN_PEOPLE_FOR_A_RANGE:
                mean, sd = np.round([np.mean(values), np.std(values, ddof=1)], 1).tolist()
                ranges[name][sex] = {"count": len(values), "mean": mean, "sd": sd}
    return ranges
