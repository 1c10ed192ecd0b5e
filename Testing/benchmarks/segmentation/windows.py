"""Our windows around the jaw against the Auto3DSeg extension's recipe, on a network with instance norm.

That network is trained here, once: it has the real one's norm and, in millimetres, nearly its window.
"""

import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch
from monai.inferers import sliding_window_inference
from torch.nn import functional

from inference_core.formats.grids import (
    bounds,
    image_like,
    resample_box,
)
from inference_core.formats.specimens import read_specimen
from inference_core.segmentation.auto3dseg_run import STAGE, UPSTREAM_OVERLAP, upstream_crop
from inference_core.segmentation.network import build_module, load_builtin, normalize
from Testing.benchmarks.segmentation.scoring import dice, segment_quietly
from Testing.benchmarks.tables import table
from tools.reference_data import data_folder
from tools.segmenter.openkbp import load_patient, split
from tools.segmenter.patches import Patches
from tools.segmenter.training import Recipe, as_batch, fit, network_config

SCANS = {"Head and neck": "head-neck-dicom", "Visible Human Female": "visible-human-female.nrrd"}
CONFIG = network_config(1.0, (96, 96, 64), norm="instance")


def train():
    patches = Patches([*map(load_patient, split()[0])], (48, 48, 32), 2.0)

    def draw_batch(rng):
        return as_batch(functional.interpolate(patches(rng)[None], scale_factor=2, mode="trilinear"), CONFIG)

    outliner, own = load_builtin("outliner").module.state_dict(), build_module(CONFIG).state_dict()
    return fit("instance-norm", Recipe(CONFIG, 1200, draw_batch, {key: outliner[key].numpy() for key in own}))


@torch.no_grad()
def upstream_recipe(scan, weights):
    """The mask, and the number of windows."""
    module, windows = build_module(CONFIG).eval(), []
    module.load_state_dict(weights)
    module.register_forward_hook(lambda *_: windows.append(1))
    crop = upstream_crop(scan)
    normalized = image_like(
        crop, normalize(torch.tensor(sitk.GetArrayFromImage(crop)).float(), CONFIG).numpy()
    )
    grid = resample_box(normalized, bounds(crop), CONFIG["resample_resolution"], 0)
    voxels = torch.tensor(sitk.GetArrayFromImage(grid).T)[None, None]
    module.to(memory_format=torch.channels_last_3d)
    logits = sliding_window_inference(voxels, CONFIG["roi_size"], 1, module, UPSTREAM_OVERLAP, "gaussian")[0]
    labels = image_like(grid, (logits[1] > logits[0]).numpy().T.astype(np.uint8))
    mask = sitk.Resample(labels, scan, interpolator=sitk.sitkNearestNeighbor)
    pieces = sitk.RelabelComponent(sitk.ConnectedComponent(mask, True))
    return mask & (pieces <= 2), len(windows)


def compare(name, weights):
    (read,) = read_specimen(data_folder() / "ct" / SCANS[name]).readers.values()
    scan, stages = read().image, []
    with tempfile.TemporaryDirectory() as folder:
        torch.save({"config": CONFIG, "state_dict": weights}, Path(folder, "model.pt"))
        Path(folder, "labels.csv").write_text("LabelValue,Name\n1,mandible\n")
        ours = segment_quietly(
            scan, segmenter="auto3dseg", weights=folder, progress=lambda stage, _: stages.append(stage)
        )
    theirs, windows = upstream_recipe(scan, weights)
    return name, f"{dice(ours, theirs):.3f}", stages.count(STAGE) - 1, windows


def report(map):
    weights = train()
    rows = map(compare, SCANS, [weights] * len(SCANS))
    return table(["Scan", "Dice between the two", "Our windows", "Its windows"], rows)
