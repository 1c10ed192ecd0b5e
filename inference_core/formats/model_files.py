"""Model files: named arrays and versioned JSON metadata in one safetensors file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from inference_core.errors import InputError

FORMAT_VERSION = 2
PRETRAINED = Path(__file__).parent.parent / "pretrained"
_METADATA_KEY = "mandiblesex"


@dataclass(frozen=True)
class ModelFile:
    kind: str
    metadata: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]


def write_model_file(model: ModelFile, path: Path) -> None:
    header = {"format_version": FORMAT_VERSION, "kind": model.kind, "metadata": model.metadata}
    # safetensors copies an array's memory as it lies, whatever its strides.
    arrays = {name: np.asarray(array, order="C") for name, array in model.arrays.items()}
    path.write_bytes(save(arrays, {_METADATA_KEY: json.dumps(header, sort_keys=True)}))


def read_model_file(path: Path, kind: str) -> ModelFile:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[_METADATA_KEY])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version, model = header["format_version"], ModelFile(header["kind"], header["metadata"], arrays)
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path} is not a MandibleSex model file, or is damaged ({error}).") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has the newer model format {version}. Upgrade MandibleSex to use it.")
    if model.kind != kind:
        raise InputError(f"{path} holds a {model.kind} model, where a {kind} model is needed.")
    return model
