"""The training loop of every segmentation network here. A stopped run resumes from its checkpoint."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import update_bn

from inference_core.segmentation.network import build_module, normalize
from tools.reference_data import CHECKPOINTS

SEED = 0
SETTLING_BATCHES = 200
Batch = tuple[Tensor, Tensor, Tensor]  # inputs with channels; the mandible's share; weights in the loss


@dataclass(frozen=True)
class Recipe:
    config: Mapping[str, Any]
    steps: int
    draw_batch: Callable[[np.random.Generator], Batch]
    first_weights: Mapping[str, np.ndarray] = field(default_factory=dict)


def network_config(
    spacing_mm: float, window: Sequence[int], bounds_hu: Sequence[int] = (-100, 700), **network: Any
) -> dict[str, Any]:
    """In the form of an Auto3DSeg checkpoint's."""
    defaults = {"init_filters": 8, "blocks_down": [1, 1, 2, 2], "norm": "batch", "in_channels": 1}
    return {
        "network": {"_target_": "SegResNetDS", **defaults, "out_channels": 2, "dsdepth": 1, **network},
        "roi_size": list(window),
        "normalize_mode": "range",
        "intensity_bounds": list(bounds_hu),
        "resample_resolution": [spacing_mm] * 3,
        "orientation_ras": False,
    }


def as_batch(patches: Sequence[Tensor], config: Mapping[str, Any]) -> Batch:
    hounsfield, mandible, weight = torch.stack(list(patches), 1)
    return normalize(hounsfield, config)[:, None], mandible, weight


def fit(name: str, recipe: Recipe) -> dict[str, Tensor]:
    """The trained weights."""
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    module = build_module(recipe.config).to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
    for key, array in recipe.first_weights.items():  # further channels and blocks stay random
        module.state_dict()[key][tuple(map(slice, array.shape))] = torch.tensor(array)
    optimizer = torch.optim.AdamW(module.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=recipe.steps, pct_start=0.05)
    stateful: tuple[Any, ...] = (module, optimizer, schedule)
    checkpoint = CHECKPOINTS / f"{name}.pt"
    CHECKPOINTS.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        for part, state in zip(stateful, torch.load(checkpoint), strict=True):
            part.load_state_dict(state)

    losses, has_bfloat16 = [], bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    for step in range(schedule.last_epoch, recipe.steps):
        inputs, mandible, weight = recipe.draw_batch(np.random.default_rng([SEED, step]))
        with torch.autocast("cpu", enabled=has_bfloat16):
            logits = module(inputs.to(memory_format=torch.channels_last_3d))
        loss = _loss(logits.float(), mandible, weight)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if (step + 1) % 200 == 0:
            print(f"{name}, step {step + 1}: loss {np.mean(losses[-200:]):.3f}", file=sys.stderr, flush=True)
            torch.save([part.state_dict() for part in stateful], checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    settle_norms(module, recipe)
    return dict(module.state_dict())


def settle_norms(module: torch.nn.Module, recipe: Recipe) -> None:
    """Batch norm's running statistics recall only the last few, small batches."""
    rng = np.random.default_rng(SEED)
    inputs = (recipe.draw_batch(rng)[0] for _ in range(SETTLING_BATCHES))
    update_bn((batch.to(memory_format=torch.channels_last_3d) for batch in inputs), module)


def _loss(logits: Tensor, mandible: Tensor, weight: Tensor) -> Tensor:
    log_odds = logits[:, 1] - logits[:, 0]
    found, truth = log_odds.sigmoid() * weight, mandible * weight
    dice = (2 * (found * truth).sum() + 100) / (found.square().sum() + truth.square().sum() + 100)
    return 1 - dice + 5 * functional.binary_cross_entropy_with_logits(log_odds, mandible, weight)
