"""Cross-validate by the protocol in docs/validation.md, then rebuild `pretrained/pointnet.safetensors`."""

import json
from dataclasses import replace

import torch

from inference_core import estimate
from inference_core.methods.model import SHIPPED_MODEL
from inference_core.study.metrics import summarize
from tools.estimator.fitting import model_without
from tools.estimator.reference_jaws import cohort


def main() -> None:
    torch.set_num_threads(1)
    people = cohort()
    results = (estimate(file, model=model_without(fold)) for file, fold in people[["file", "fold"]].values)
    summary = summarize([(result.sex, result.p_female) for result in results], people.is_female.to_numpy())
    model = model_without(None)
    provenance = {**model.provenance, "cross_validation": {"scale_1.0": summary}}
    replace(model, provenance=provenance).save(SHIPPED_MODEL)
    print(json.dumps(provenance))


if __name__ == "__main__":
    main()
