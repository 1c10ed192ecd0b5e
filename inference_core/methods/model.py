"""A fitted sex model, with both its methods, and its file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from inference_core.device import best_device
from inference_core.errors import InputError
from inference_core.formats.fingerprints import fingerprint
from inference_core.formats.model_files import PRETRAINED, ModelFile, read_model_file, write_model_file
from inference_core.methods.osteometric.discriminant import Discriminant
from inference_core.methods.pointnet.classifier import Classifier
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.reading import METHOD

SHIPPED_MODEL = PRETRAINED / "pointnet.safetensors"


@dataclass(frozen=True)
class Model:
    encoder: Encoder
    classifier: Classifier
    discriminant: Discriminant | None  # files of format 1 have none
    name: str
    caveat: str  # repeated in every result
    provenance: Mapping[str, Any]  # settings, reference sample and validation
    sha256: str | None = None  # of the file that it came from

    def save(self, path: Path) -> None:
        arrays = {f"encoder.{name}": value.cpu().numpy() for name, value in self.encoder.state_dict().items()}
        arrays |= {f"classifier.{name}": value for name, value in asdict(self.classifier).items()}
        metadata = {"name": self.name, "caveat": self.caveat, "provenance": self.provenance}
        if self.discriminant:
            statistics = asdict(self.discriminant)
            metadata["measurements"] = statistics.pop("names")
            arrays |= {f"discriminant.{name}": value for name, value in statistics.items()}
        write_model_file(ModelFile(METHOD, metadata, arrays), path)


def load_model(path: str | Path | None = None) -> Model:
    """Load a model file, or the shipped model. Loading runs no code from the file."""
    path = Path(path or SHIPPED_MODEL)
    file = read_model_file(path, METHOD)

    def part(prefix: str) -> dict[str, Any]:
        return {
            name.removeprefix(prefix): value for name, value in file.arrays.items() if name.startswith(prefix)
        }

    encoder, metadata = Encoder(), dict(file.metadata)
    names = metadata.pop("measurements", None)
    try:
        encoder.load_state_dict({name: torch.tensor(value) for name, value in part("encoder.").items()})
        return Model(
            encoder.eval().to(best_device()),
            Classifier(**part("classifier.")),
            Discriminant(names, **part("discriminant.")) if names else None,
            sha256=fingerprint(path).sha256,
            **metadata,
        )
    except (RuntimeError, TypeError) as error:
        raise InputError(f"The model file {path} is incomplete ({error}).") from error
