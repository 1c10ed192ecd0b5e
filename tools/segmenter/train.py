"""Rebuild the built-in segmenter's networks: `python -m tools.segmenter.train [STAGE...]`."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from inference_core.formats.model_files import PRETRAINED, ModelFile, read_model_file, write_model_file
from tools.segmenter.fine_patches import FinePatches
from tools.segmenter.heads import synthetic_patients
from tools.segmenter.openkbp import load_patient, split
from tools.segmenter.patches import Patches
from tools.segmenter.training import Recipe, as_batch, fit, network_config

Draw = Callable[[np.random.Generator], Tensor]
Weights = Mapping[str, np.ndarray]

OUTLINER = network_config(2.0, (96, 96, 96))
LOCATOR = network_config(4.0, (80, 80, 80), blocks_down=[1, 2, 2, 2])
SYNTHETIC_SHARE = 0.4


def outliner() -> Recipe:
    return _on_patches(OUTLINER, 11_000, 2, _real_patches((64, 64, 48), 2.0), {})


def locator() -> Recipe:
    return _on_patches(LOCATOR, 16_000, 3, _real_patches((40, 40, 40), 4.0, True), _weights("outliner"))


def refiner() -> Recipe:
    config = network_config(0.75, (40, 40, 40), (-200, 1400), in_channels=2)
    return Recipe(config, 10_000, FinePatches(config).draw_batch, _weights("outliner"))


def outliner_with_heads() -> Recipe:
    return _on_patches(
        OUTLINER, 6_000, 2, _with_heads(_real_patches((64, 64, 48), 2.0)), _weights("outliner")
    )


def locator_with_heads() -> Recipe:
    return _on_patches(
        LOCATOR, 9_000, 3, _with_heads(_real_patches((40, 40, 40), 4.0, True)), _weights("locator")
    )


def locator_with_trunks() -> Recipe:
    real = replace(_real_patches((40, 40, 40), 4.0, True), trunk_chance=0.4)
    return _on_patches(LOCATOR, 4_500, 3, _with_heads(real), _weights("locator"))


def _on_patches(config: Mapping[str, Any], steps: int, batch: int, draw: Draw, weights: Weights) -> Recipe:
    return Recipe(config, steps, lambda rng: as_batch([draw(rng) for _ in range(batch)], config), weights)


def _real_patches(size: tuple[int, int, int], spacing_mm: float, any_pose: bool = False) -> Patches:
    return Patches([*map(load_patient, split()[0])], size, spacing_mm, any_pose)


def _with_heads(real: Patches) -> Draw:
    synthetic = replace(real, patients=synthetic_patients(real.spacing_mm), trunk_chance=0)
    return lambda rng: (synthetic if rng.random() < SYNTHETIC_SHARE else real)(rng)


def _weights(network: str) -> Weights:
    return read_model_file(PRETRAINED / f"{network}.safetensors", "segmenter").arrays


def main() -> None:
    """Each stage starts from the files that the earlier ones wrote."""
    in_order = (outliner, locator, refiner, outliner_with_heads, locator_with_heads, locator_with_trunks)
    stages = {stage.__name__: stage for stage in in_order}
    for name in sys.argv[1:] or stages:
        recipe = stages[name]()
        weights = {key: tensor.numpy() for key, tensor in fit(name, recipe).items()}
        model = ModelFile("segmenter", {"config": recipe.config}, weights)
        write_model_file(model, PRETRAINED / f"{name.partition('_')[0]}.safetensors")


if __name__ == "__main__":
    main()
