"""A SegResNetDS and the preprocessing it was trained with, from an Auto3DSeg `config`."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import numpy as np
import torch
from monai.networks.nets.segresnet_ds import SegResNetDS

from inference_core.arrays import Floats
from inference_core.device import CPU
from inference_core.errors import InputError
from inference_core.formats.model_files import PRETRAINED, read_model_file
from inference_core.segmentation.cpu_layers import speed_up


@dataclass(frozen=True)
class Network:
    name: str
    module: torch.nn.Module
    config: Mapping[str, Any]
    label_names: Mapping[int, str]
    mandible_label: int
    mixed_precision: bool = False  # on CUDA
    _ready: dict[torch.device, torch.nn.Module] = field(default_factory=dict, init=False, repr=False)

    @property
    def spacing_mm(self) -> float:
        """Of a built-in network, whose voxels are cubes."""
        return float(self.config["resample_resolution"][0])

    @property
    def window_mm(self) -> Floats:
        return np.asarray((np.array(self.config["roi_size"]) - 1) * self.spacing_mm)

    @torch.no_grad()
    def logits(self, volume: torch.Tensor) -> torch.Tensor:
        """(channels, x, y, z) to (classes, x, y, z), on the volume's device."""
        if (device := volume.device) not in self._ready:
            module = deepcopy(self.module).eval().to(device, memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
            if device == CPU:
                speed_up(module)
            self._ready[device] = module
        with nullcontext() if device == CPU else self._cuda_precision():
            logits: torch.Tensor = self._ready[device](volume[None].to(memory_format=torch.channels_last_3d))
        return logits[0]

    def _cuda_precision(self) -> AbstractContextManager[Any]:
        if self.mixed_precision:
            return torch.autocast("cuda")
        # By default cuDNN rounds as coarsely as half precision, and the jaw would differ from the CPU's.
        return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)


@cache
def load_builtin(name: Literal["locator", "outliner", "refiner"]) -> Network:
    file = read_model_file(PRETRAINED / f"{name}.safetensors", "segmenter")
    module = build_module(file.metadata["config"])
    module.load_state_dict({key: torch.tensor(array) for key, array in file.arrays.items()})
    return Network(name, module, file.metadata["config"], {1: "Mandible"}, 1)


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
