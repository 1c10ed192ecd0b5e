"""A fitted point-cloud model: predicting with it, fitting its classifier, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.surface import sample_surface
from inference_core.anatomy.template import MIRROR, Region
from inference_core.arrays import Flags, Floats
from inference_core.device import best_device
from inference_core.errors import InputError
from inference_core.formats.model_files import PRETRAINED, ModelFile, read_model_file, write_model_file
from inference_core.methods.pointnet.classifier import Classifier, fit_classifier
from inference_core.methods.pointnet.encoder import POINTS, Encoder
from inference_core.methods.pointnet.saliency import saliency_map
from inference_core.methods.verdict import Verdict

METHOD = "pointnet"
SHIPPED_MODEL = PRETRAINED / "pointnet.safetensors"
CLOUDS = 32
POPULATION_SIZE_SD = 0.04


@dataclass(frozen=True)
class PointNetModel:
    encoder: Encoder
    classifier: Classifier
    name: str
    caveat: str  # repeated in every result
    provenance: Mapping[str, Any]  # settings, reference sample and validation

    def predict(self, jaw: Jaw) -> tuple[Verdict, Floats]:
        """The verdict, and its saliency at each vertex of the jaw's surface."""
        points = _sample_clouds(jaw).requires_grad_()
        with torch.enable_grad():
            embedding = _embed(self.encoder, points)
            weights = torch.tensor(self.classifier.weights).to(embedding)
            (gradients,) = torch.autograd.grad(embedding, points, weights)
        saliency = saliency_map(
            np.asarray(jaw.aligned.vertices),
            points.detach().flatten(0, 1).numpy(),
            gradients.flatten(0, 1).numpy(),
        )
        saliency[jaw.regions == Region.RIDGE] = 0
        return self.classifier.judge(embedding.detach().cpu().numpy()), saliency

    def save(self, path: Path) -> None:
        arrays = {f"encoder.{name}": value.cpu().numpy() for name, value in self.encoder.state_dict().items()}
        arrays |= {f"classifier.{name}": value for name, value in asdict(self.classifier).items()}
        metadata = {"name": self.name, "caveat": self.caveat, "provenance": self.provenance}
        write_model_file(ModelFile(METHOD, metadata, arrays), path)


def load_model(path: str | Path | None = None) -> PointNetModel:
    """Load a model file, or the shipped model. Loading runs no code from the file."""
    file = read_model_file(Path(path or SHIPPED_MODEL), METHOD)

    def part(prefix: str) -> dict[str, Any]:
        return {
            name.removeprefix(prefix): value for name, value in file.arrays.items() if name.startswith(prefix)
        }

    encoder = Encoder()
    try:
        encoder.load_state_dict({name: torch.tensor(value) for name, value in part("encoder.").items()})
        return PointNetModel(
            encoder.eval().to(best_device()), Classifier(**part("classifier.")), **file.metadata
        )
    except (RuntimeError, TypeError) as error:
        raise InputError(f"The model file {path} is incomplete ({error}).") from error


@torch.no_grad()
def embed(encoder: Encoder, jaw: Jaw, scale: float = 1.0) -> Floats:
    return _embed(encoder, _sample_clouds(jaw) * scale).cpu().double().numpy()


def fit_on_jaws(encoder: Encoder, jaws: Sequence[Jaw], is_female: Flags) -> Classifier:
    """One jaw a person. The encoder is left as it is."""
    embeddings = np.array([embed(encoder, jaw) for jaw in jaws])
    smaller = np.array([embed(encoder, jaw, 1 - POPULATION_SIZE_SD) for jaw in jaws])
    return fit_classifier(embeddings, is_female, (embeddings - smaller).mean(0))


def _sample_clouds(jaw: Jaw) -> torch.Tensor:
    rng = np.random.default_rng(0)
    clouds = [sample_surface(jaw.aligned, POINTS, rng, jaw.stable_faces)[0] for _ in range(CLOUDS)]
    return torch.from_numpy(np.array(clouds, np.float32))


def _embed(encoder: Encoder, clouds: torch.Tensor) -> torch.Tensor:
    """Every other cloud is mirrored, so that a jaw and its mirror image get one answer."""
    sides = torch.tensor(np.resize([np.ones(3), MIRROR], (len(clouds), 1, 3))).float()
    embeddings: torch.Tensor = encoder((clouds * sides).to(encoder.mixer.weight.device))
    return embeddings.mean(0)
