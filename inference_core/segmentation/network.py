"""A SegResNetDS and the preprocessing it was trained with, from an Auto3DSeg `config`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from monai.networks.nets.segresnet_ds import SegResNetDS

from inference_core.errors import InputError


@dataclass(frozen=True)
class Network:
    name: str
    module: torch.nn.Module
    config: Mapping[str, Any]
    label_names: Mapping[int, str]
    mandible_label: int


def build_module(config: Mapping[str, Any]) -> SegResNetDS:
    """Never instantiates `_target_`: a checkpoint could name any callable there."""
    arguments = dict(config["network"])
    target = str(arguments.pop("_target_"))
    if target.rpartition(".")[2] != "SegResNetDS":
        raise InputError(f"The checkpoint's network is {target}; only SegResNetDS is supported.")
    if config["normalize_mode"] not in ("range", "ct") or config.get("sigmoid", False):
        raise InputError("The checkpoint is not a CT model with one label for each voxel.")
    if str(arguments.get("norm")).lower() == "instance_nvfuser":
        arguments["norm"] = "instance"  # the same weights and result, without NVIDIA's apex
    return SegResNetDS(**arguments)


def normalize(hounsfield: torch.Tensor, config: Mapping[str, Any]) -> torch.Tensor:
    low, high = config["intensity_bounds"]
    return torch.sigmoid(2 * (hounsfield - low) / (high - low) - 1)
