"""Rebuild `pretrained/segmenter.safetensors`. A stopped run resumes from its checkpoint."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from inference_core.formats.model_files import PRETRAINED, ModelFile, write_model_file
from inference_core.segmentation.network import build_module, normalize
from tools.reference_data import CHECKPOINTS
from tools.segmenter.openkbp import load_patient, split
from tools.segmenter.patches import SPACING_MM, draw_patch

SEED = 0
STEPS = 11_000
BATCH = 2
CONFIG = {
    "network": {
        "_target_": "SegResNetDS",
        "init_filters": 8,
        "blocks_down": [1, 1, 2, 2],
        "norm": "batch",
        "in_channels": 1,
        "out_channels": 2,
        "dsdepth": 1,
    },
    "roi_size": [96, 96, 96],
    "normalize_mode": "range",
    "intensity_bounds": [-100, 700],
    "resample_resolution": [SPACING_MM] * 3,
    "orientation_ras": False,
}


def segmentation_loss(logits: torch.Tensor, mandible: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    log_odds = logits[:, 1] - logits[:, 0]
    found, truth = log_odds.sigmoid() * weight, mandible * weight
    dice = (2 * (found * truth).sum() + 100) / (found.square().sum() + truth.square().sum() + 100)
    return 1 - dice + 5 * functional.binary_cross_entropy_with_logits(log_odds, mandible, weight)


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    patients = [load_patient(patient_id) for patient_id in split()[0]]
    module = build_module(CONFIG).to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(module.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=STEPS, pct_start=0.05)
    stateful: tuple[Any, ...] = (module, optimizer, schedule)
    checkpoint = CHECKPOINTS / "segmenter.pt"
    CHECKPOINTS.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        for part, state in zip(stateful, torch.load(checkpoint), strict=True):
            part.load_state_dict(state)

    losses = []
    for step in range(schedule.last_epoch, STEPS):
        rng = np.random.default_rng([SEED, step])
        hounsfield, mandible, weight = torch.stack([draw_patch(patients, rng) for _ in range(BATCH)], 1)
        image = normalize(hounsfield, CONFIG)[:, None].to(memory_format=torch.channels_last_3d)
        with torch.autocast("cpu", torch.bfloat16):
            logits = module(image)
        loss = segmentation_loss(logits.float(), mandible, weight)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if (step + 1) % 200 == 0:
            print(f"step {step + 1}: loss {np.mean(losses[-200:]):.3f}", flush=True)
            torch.save([part.state_dict() for part in stateful], checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)

    weights = {name: tensor.numpy() for name, tensor in module.state_dict().items()}
    metadata = {"name": "builtin-1", "config": CONFIG, "training_patients": len(patients)}
    write_model_file(ModelFile("segmenter", metadata, weights), PRETRAINED / "segmenter.safetensors")


if __name__ == "__main__":
    main()
