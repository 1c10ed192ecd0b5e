"""Those of our jobs that no command does alone: `JOB ARGUMENT...` prints a JSON line."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import numpy as np
import torch

import inference_core
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.learning import Lesson
from inference_core.methods.pointnet.reading import embed_with_gradients
from inference_core.methods.pointnet.supervised import teach_sex
from inference_core.study.recipes import SCHEDULES


def with_untrained_auto3dseg(series, weights):
    """Every window is run. Then the built-in jaw replaces their noise, so that the rest can go on."""
    import SimpleITK as sitk

    from inference_core.segmentation import auto3dseg_run, segmenter

    def run(network, scan, finding, *options):
        found = auto3dseg_run.run_auto3dseg(network, scan, finding, *options)
        jaw = sitk.Resample(finding.bone.lead, found.mandible_lead, defaultPixelValue=-1)
        return replace(found, mandible_lead=jaw)

    stages = []
    with patch.object(segmenter, "run_auto3dseg", run):
        inference_core.estimate(
            series, segmenter="auto3dseg", weights=weights, progress=lambda stage, _: stages.append(stage)
        )
    return {"windows": stages.count(auto3dseg_run.STAGE) - 1}


def again(source):
    """Seconds for the library's second estimate."""
    inference_core.estimate(source)
    start = perf_counter()
    inference_core.estimate(source)
    return {"seconds": perf_counter() - start}


def saliency(pools):
    clouds, model, times = torch.load(pools)[:32, ::4].contiguous(), inference_core.load_model(), []
    for _ in range(9):
        start = perf_counter()
        embed_with_gradients(model.encoder, clouds, model.classifier.weights)
        times.append((perf_counter() - start) / len(clouds))
    return {"seconds": min(times)}


def epoch(pools):
    """With its validation, the settling of its norms, and its checkpoint."""
    jaws, starts, checkpoint = torch.load(pools), [], Path(pools).with_name("checkpoint.pt")
    split = range(len(jaws) - 100), range(len(jaws) - 100, len(jaws) - 50)
    lesson = Lesson(list(jaws), *split, 0, checkpoint, lambda *_: starts.append(perf_counter()))
    teach_sex(Encoder(), np.arange(len(jaws)) % 2 == 1, replace(SCHEDULES["paper"], epochs=4), lesson)
    return {"seconds": np.diff(starts[1:]).min()}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
