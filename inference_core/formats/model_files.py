"""Model files: named arrays and versioned JSON metadata in one safetensors file."""

import hashlib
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
from inference_core.leftovers import write_whole

FORMAT_VERSION = 4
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
    header["checksum"] = _checksum(header, arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, save(arrays, {_METADATA_KEY: json.dumps(header, sort_keys=True)}))


def read_model_file(path: Path, *kinds: str) -> ModelFile:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[_METADATA_KEY])
            if (version := header["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path} has the newer model format {version}. Upgrade MandibleSex to use it."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if (version >= 3 or "checksum" in header) and header.pop("checksum") != _checksum(header, arrays):
            raise ValueError("its content does not match its checksum")
        model = ModelFile(header["kind"], header["metadata"], arrays)
    except InputError:
        raise
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a MandibleSex model file, or is damaged ({error}).") from error
    if model.kind not in kinds:
        raise InputError(f"{path} holds a {model.kind} model, where a {kinds[0]} model is needed.")
    return model


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> str:
    """safetensors notices a file cut short, but not a changed weight."""
    layout = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    digest = hashlib.sha256(json.dumps([header, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
