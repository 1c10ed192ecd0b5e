"""Cross-validate by the protocol in docs/validation.md, then rebuild `pretrained/pointnet.safetensors`."""

import json
from dataclasses import replace

import torch

from inference_core.methods.model import SHIPPED_MODEL
from inference_core.study.findings import validation_of
from inference_core.study.predictions import predict
from inference_core.study.recipes import Fitted
from tools.estimator.fitting import model_without
from tools.estimator.reference_jaws import cohort, specimens

PROTOCOL = "Cross-validated by person, on manual contours of whole jaws"


def main() -> None:
    torch.set_num_threads(1)
    people = zip(specimens("cohort.csv"), cohort().fold, strict=True)
    validation = validation_of(
        [predict(Fitted.of(model_without(fold)), one) for one, fold in people], PROTOCOL
    )
    model = model_without(None)
    replace(model, provenance={**model.provenance, "validation": validation}).save(SHIPPED_MODEL)
    print(json.dumps(validation))


if __name__ == "__main__":
    main()
