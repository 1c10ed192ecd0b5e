"""The sex model, fitted on everyone or without one fold. Both stages are kept in build/checkpoints."""

from dataclasses import replace
from functools import cache
from itertools import compress

import torch

from inference_core.methods.calibration import POPULATION_SIZE_SD
from inference_core.methods.model import Model, load_model
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.sampling import CLOUDS, POINTS
from inference_core.study.recipes import Fitter
from inference_core.study.reference_sample import describe_sample
from tools.estimator.pretraining import pretrain
from tools.estimator.reference_jaws import cohort, prepared, specimens
from tools.reference_data import CHECKPOINTS, whole_masks

NAME = "pointnet-2"
DESCRIPTION = "Radiotherapy contours of North American head-and-neck cancer patients"


@cache
def model_without(fold: int | None) -> Model:
    name = "all" if fold is None else f"fold-{fold}"
    file = CHECKPOINTS / f"model-{name}.safetensors"
    if not file.exists():
        _fit(name, fold).save(file)
    return load_model(file)


def _fit(name: str, fold: int | None) -> Model:
    table = cohort()
    people = list(compress(specimens("cohort.csv"), table.fold != fold))
    encoder = _pretrained_encoder(name, set(table.person[table.fold == fold]))
    persons = {person.entry.person for person in people}
    seen = [specimen for specimen in specimens("all-masks.csv") if specimen.entry.person in persons]
    sample = describe_sample(people, DESCRIPTION, seen)
    return replace(
        Fitter("frozen", POINTS, 0, start=encoder).fit(people).model,
        name=NAME,
        caveat=f"Provisional model, not validated for casework: fitted on {sample['male']} men and only "
        f"{sample['female']} women, all adult North American patients.",
        provenance={
            "settings": {"points": POINTS, "clouds": CLOUDS, "population_size_sd": POPULATION_SIZE_SD},
            "reference_sample": sample,
        },
    )


def _pretrained_encoder(name: str, left_out: set[str]) -> Encoder:
    checkpoint, masks = CHECKPOINTS / f"encoder-{name}.pt", whole_masks()
    if not checkpoint.exists():
        jaws = [jaw for file in masks.file[~masks.person.isin(left_out)] if (jaw := prepared(file).whole_jaw)]
        torch.save(pretrain(jaws).state_dict(), checkpoint)
    encoder = Encoder()
    encoder.load_state_dict(torch.load(checkpoint))
    return encoder.eval()
