"""A fitted sex model, with both its methods, and its file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import torch

from inference_core.bones import BONES, SUBJECTS, Bone
from inference_core.errors import InputError
from inference_core.formats.fingerprints import fingerprint
from inference_core.formats.model_files import PRETRAINED, ModelFile, read_model_file, write_model_file
from inference_core.formats.points import NOT_CRANIAL
from inference_core.methods.osteometric import discriminant
from inference_core.methods.osteometric.discriminant import Discriminant
from inference_core.methods.osteometric.linear import LinearModel
from inference_core.methods.pointnet import reading
from inference_core.methods.pointnet.classifier import Classifier
from inference_core.methods.pointnet.encoder import Encoder

SHIPPED_MODEL = PRETRAINED / "pointnet.safetensors"
SHIPPED_CRANIAL_MODEL = PRETRAINED / "cranium.safetensors"
METHODS = (reading.METHOD, discriminant.METHOD)


@dataclass(frozen=True)
class Model:
    encoder: Encoder | None  # None in a model of measurements alone, as is the classifier
    classifier: Classifier | None
    discriminant: Discriminant | None  # files of format 1 have none
    name: str = "unnamed"
    caveat: str = ""  # repeated in every result
    provenance: Mapping[str, Any] = field(default_factory=dict)  # settings, reference sample and validation
    sha256: str | None = None  # of the file that it came from
    linear: LinearModel | None = None  # the classifier that `train` chose for a cranium or landmarks

    @property
    def bone(self) -> Bone:
        return self.discriminant.bone if self.discriminant else "mandible"

    @property
    def landmarks(self) -> list[str]:
        """Those of a bone that is neither mandible nor cranium."""
        return list(self.provenance.get("reference_sample", {}).get("landmarks", ()))

    def check_bone(self, bone: Bone) -> None:
        if bone != self.bone:
            raise InputError(
                f"The model {self.name} is for {SUBJECTS[self.bone]}, and cannot judge {SUBJECTS[bone]}."
            )

    @property
    def method(self) -> str:
        return reading.METHOD if self.encoder else discriminant.METHOD

    def save(self, path: str | Path) -> None:
        arrays: dict[str, Any] = {}
        metadata: dict[str, Any] = {"name": self.name, "caveat": self.caveat, "provenance": self.provenance}
        if self.encoder and self.classifier:
            metadata["encoder"] = {"architecture": self.encoder.architecture, "points": self.encoder.points}
            arrays |= {f"encoder.{name}": of.numpy() for name, of in self.encoder.state_dict().items()}
            arrays |= {f"classifier.{name}": value for name, value in asdict(self.classifier).items()}
        if self.discriminant:
            statistics = asdict(self.discriminant)
            metadata |= {"measurements": statistics.pop("names"), "bone": statistics.pop("bone")}
            arrays |= {f"discriminant.{name}": value for name, value in statistics.items()}
        if self.linear:
            numbers = asdict(self.linear)
            metadata["linear"] = {name: numbers.pop(name) for name in ("names", "classifier", "variance")}
            arrays |= {f"linear.{name}": value for name, value in numbers.items()}
        write_model_file(ModelFile(self.method, metadata, arrays), Path(path))


@cache
def shipped_model(bone: Bone) -> Model:
    if bone == "other":
        raise InputError(NOT_CRANIAL)
    return load_model(SHIPPED_CRANIAL_MODEL if bone == "cranium" else SHIPPED_MODEL)


def load_model(path: str | Path | None = None) -> Model:
    """Load a model file, or the shipped model of the mandible. Loading runs no code from the file."""
    path = Path(path or SHIPPED_MODEL).expanduser()
    file = read_model_file(path, *METHODS)

    def part(prefix: str) -> dict[str, Any]:
        return {
            name.removeprefix(prefix): value for name, value in file.arrays.items() if name.startswith(prefix)
        }

    try:
        metadata, encoder = file.metadata, None
        if file.kind == reading.METHOD:
            encoder = Encoder(**metadata.get("encoder", {})).eval()
            encoder.load_state_dict({name: torch.tensor(value) for name, value in part("encoder.").items()})
        names, bone = metadata.get("measurements"), BONES[BONES.index(metadata.get("bone", "mandible"))]
        return Model(
            encoder,
            Classifier(**part("classifier.")) if encoder else None,
            Discriminant(names, **part("discriminant."), bone=bone) if names else None,
            metadata["name"],
            metadata["caveat"],
            _migrated(metadata["provenance"]),
            fingerprint(path).sha256,
            LinearModel(**metadata["linear"], **part("linear.")) if "linear" in metadata else None,
        )
    except (RuntimeError, TypeError, ValueError, KeyError, AttributeError) as error:
        raise InputError(f"The model file {path} is incomplete ({error}).") from error


def _migrated(provenance: Mapping[str, Any]) -> Mapping[str, Any]:
    """Formats 1 and 2 held only the shipped models, and kept their validation under another name."""
    if not (summary := provenance.get("cross_validation", {}).get("scale_1.0")):
        return provenance
    validation = {
        **summary,
        "protocol": "Cross-validated by person, on manual contours of whole jaws",
        "auc": summary["auc"]["value"],
        "intervals": {"auc": summary["auc"]["interval"]},
    }
    return {**provenance, "validation": validation}
