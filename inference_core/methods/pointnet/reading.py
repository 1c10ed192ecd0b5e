"""A whole jaw as the encoder and the classifier see it."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.surface import sample_surface
from inference_core.anatomy.template import MIRROR
from inference_core.arrays import Floats
from inference_core.device import CPU, on_best_device
from inference_core.methods.calibration import Calibration
from inference_core.methods.pointnet.classifier import Classifier
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.saliency import Saliency, find_saliency
from inference_core.methods.pointnet.sampling import CLOUDS, POINTS
from inference_core.methods.verdict import Rules, Verdict

METHOD = "pointnet"
GROWTH_CLOUDS = 4


@dataclass(frozen=True)
class Embedded:
    mean: Floats  # over the jaw's clouds
    growth: Floats  # its change with the log of the jaw's size


@dataclass(frozen=True)
class Reading:
    embedded: Embedded
    classifier: Classifier
    calibration: Calibration
    saliency: Saliency | None = None

    def judge(self, scale: float = 1.0) -> Verdict:
        embedding = self.embedded.mean + np.log(scale) * self.embedded.growth
        return self.calibration.judge(self.classifier.score(embedding), self.classifier.typicality(embedding))


def read_jaw(encoder: Encoder, classifier: Classifier, jaw: Jaw, rules: Rules, seed: int = 0) -> Reading:
    """With its saliency."""
    clouds = sample_clouds(jaw, encoder.points, seed)
    mean, gradients = embed_with_gradients(encoder, clouds, classifier.weights)
    embedded = Embedded(mean, _growth(encoder, clouds))
    lead = classifier.score(embedded.mean) - float(classifier.score_means.mean())
    saliency = find_saliency(jaw, clouds.flatten(0, 1).numpy(), gradients.reshape(-1, 3), lead)
    return Reading(embedded, classifier, classifier.calibration(rules), saliency)


def embed_clouds(encoder: Encoder, clouds: torch.Tensor) -> Embedded:
    return Embedded(embed(encoder, clouds), _growth(encoder, clouds))


def sample_clouds(jaw: Jaw, points: int = POINTS, seed: int = 0, count: int = CLOUDS) -> torch.Tensor:
    rng = np.random.default_rng(seed)
    clouds = [sample_surface(jaw.aligned, points, rng, jaw.stable_faces)[0] for _ in range(count)]
    return torch.from_numpy(np.array(clouds, np.float32))


@torch.no_grad()
def embed(encoder: Encoder, clouds: torch.Tensor) -> Floats:
    return _on_best_device(encoder, lambda placed: _embed(placed, clouds).cpu().double().numpy())


@torch.enable_grad()
def embed_with_gradients(encoder: Encoder, clouds: torch.Tensor, weights: Floats) -> tuple[Floats, Floats]:
    """And, at each point, the gradient of the embedding's product with `weights`."""

    def work(placed: Encoder) -> tuple[Floats, Floats]:
        mean = _embed(placed, points := clouds.detach().requires_grad_())
        (gradients,) = torch.autograd.grad(mean @ torch.tensor(weights).to(mean), points)
        return mean.detach().cpu().double().numpy(), gradients.numpy()

    return _on_best_device(encoder, work)


def _on_best_device[Result](encoder: Encoder, work: Callable[[Encoder], Result]) -> Result:
    """A model's own encoder stays on the CPU, where it can always be used and saved."""
    return on_best_device(lambda device: work(encoder if device == CPU else deepcopy(encoder).to(device)))


def _growth(encoder: Encoder, clouds: torch.Tensor, step: float = 0.05) -> Floats:
    larger, smaller = (embed(encoder, clouds[:GROWTH_CLOUDS] * np.exp(change)) for change in (step, -step))
    return (larger - smaller) / (2 * step)


def _embed(encoder: Encoder, clouds: torch.Tensor) -> torch.Tensor:
    """Every other cloud is mirrored, so that a jaw and its mirror image get one answer."""
    sides = torch.tensor(np.resize([np.ones(3), MIRROR], (len(clouds), 1, 3))).float()
    embeddings: torch.Tensor = encoder((clouds * sides).to(encoder.mixer.weight.device))
    return embeddings.mean(0)
