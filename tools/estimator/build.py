"""Cross-validate by the protocol in docs/validation.md, then rebuild `pretrained/pointnet.safetensors`.

Each finished encoder is kept in build/checkpoints, so a stopped run resumes.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import SimpleITK as sitk
import torch
from sklearn.model_selection import StratifiedKFold

from inference_core.anatomy.jaw import Jaw, align_jaw
from inference_core.anatomy.surface import mask_to_mesh, outer_surfaces
from inference_core.methods.pointnet import model
from inference_core.methods.pointnet.encoder import POINTS, Encoder
from inference_core.methods.verdict import Verdict
from inference_core.study.metrics import auc, summarize
from tools.estimator.pretraining import SEED, pretrain
from tools.reference_data import CHECKPOINTS, data_folder, whole_masks

FOLDS = 6
SCALES = (1.0, 0.93, 1.07)


def pretrained_encoder(name: str, jaws: Sequence[Jaw]) -> Encoder:
    checkpoint = CHECKPOINTS / f"encoder-{name}.pt"
    if not checkpoint.exists():
        CHECKPOINTS.mkdir(parents=True, exist_ok=True)
        torch.save(pretrain(jaws).state_dict(), checkpoint)
    encoder = Encoder()
    encoder.load_state_dict(torch.load(checkpoint))
    return encoder.eval()


def cross_validate(cohort: pd.DataFrame, masks: pd.DataFrame, jaws: dict[Path, Jaw]) -> dict[str, Any]:
    is_female = (cohort.sex == "F").to_numpy()
    verdicts: dict[float, dict[int, Verdict]] = {scale: {} for scale in SCALES}
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(cohort, is_female)
    for fold, (training, test) in enumerate(folds):
        others = masks.file[~masks.person.isin(cohort.person[test])]
        encoder = pretrained_encoder(f"fold-{fold}", [jaws[file] for file in others])
        classifier = model.fit_on_jaws(
            encoder, [jaws[file] for file in cohort.file[training]], is_female[training]
        )
        for scale in SCALES:
            for row in test:
                verdicts[scale][row] = classifier.judge(model.embed(encoder, jaws[cohort.file[row]], scale))

    radii = np.array([jaws[file].aligned.vertices.var(0).sum() ** 0.5 for file in cohort.file])
    return {"size_alone_auc": auc(-radii, is_female)} | {
        f"scale_{scale}": summarize([verdicts[scale][row] for row in cohort.index], is_female)
        for scale in SCALES
    }


def main() -> None:
    torch.set_num_threads(1)
    folder = data_folder() / "mandibles"
    cohort = pd.read_csv(folder / "cohort.csv")
    cohort["file"] = [folder / name for name in cohort.file]
    masks = whole_masks()
    jaws = {file: align_jaw(outer_surfaces(mask_to_mesh(sitk.ReadImage(file) > 0))[0]) for file in masks.file}

    encoder = pretrained_encoder("all", list(jaws.values()))
    is_female = (cohort.sex == "F").to_numpy()
    classifier = model.fit_on_jaws(encoder, [jaws[file] for file in cohort.file], is_female)
    men, women = classifier.counts.tolist()
    caveat = (
        f"Provisional model, not validated for casework: fitted on {men} men and only {women} women, "
        "all adult North American patients."
    )
    provenance = {
        "settings": {
            "points": POINTS,
            "clouds": model.CLOUDS,
            "population_size_sd": model.POPULATION_SIZE_SD,
        },
        "reference_sample": {
            "male": men,
            "female": women,
            "description": "Radiotherapy contours of North American head-and-neck cancer patients",
        },
        "cross_validation": cross_validate(cohort, masks, jaws),
    }
    model.PointNetModel(encoder, classifier, "pointnet-1", caveat, provenance).save(model.SHIPPED_MODEL)
    print(json.dumps(provenance))


if __name__ == "__main__":
    main()
