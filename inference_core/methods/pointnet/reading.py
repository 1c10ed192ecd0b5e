"""A whole jaw as the encoder and the classifier see it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.surface import sample_surface
from inference_core.anatomy.template import MIRROR
from inference_core.arrays import Flags, Floats
from inference_core.methods.calibration import POPULATION_SIZE_SD, Calibration
from inference_core.methods.pointnet.classifier import Classifier, fit_classifier
from inference_core.methods.pointnet.encoder import POINTS, Encoder
from inference_core.methods.pointnet.saliency import Saliency, find_saliency
from inference_core.methods.verdict import Rules, Verdict

METHOD = "pointnet"
CLOUDS = 32
GROWTH_CLOUDS = 4


@dataclass(frozen=True)
class Reading:
    embedding: Floats
    growth: Floats  # the embedding's change with the log of the jaw's size
    saliency: Saliency
    classifier: Classifier
    calibration: Calibration

    def judge(self, scale: float = 1.0) -> Verdict:
        embedding = self.embedding + np.log(scale) * self.growth
        return self.calibration.judge(self.classifier.score(embedding), self.classifier.typicality(embedding))


def read_jaw(encoder: Encoder, classifier: Classifier, jaw: Jaw, rules: Rules, seed: int = 0) -> Reading:
    clouds = sample_clouds(jaw, seed).requires_grad_()
    with torch.enable_grad():
        mean = _embed(encoder, clouds)
        (gradients,) = torch.autograd.grad(mean, clouds, torch.tensor(classifier.weights).to(mean))
    embedding = mean.detach().cpu().double().numpy()
    lead = classifier.score(embedding) - float(classifier.score_means.mean())
    saliency = find_saliency(
        jaw, clouds.detach().flatten(0, 1).numpy(), gradients.flatten(0, 1).numpy(), lead
    )
    return Reading(embedding, _growth(encoder, clouds), saliency, classifier, classifier.calibration(rules))


def fit_on_jaws(encoder: Encoder, jaws: Sequence[Jaw], is_female: Flags) -> Classifier:
    """One jaw a person. The encoder is left as it is."""
    clouds = [sample_clouds(jaw) for jaw in jaws]
    growth = np.mean([_growth(encoder, points) for points in clouds], 0)
    embeddings = np.array([embed(encoder, points) for points in clouds])
    return fit_classifier(embeddings, is_female, POPULATION_SIZE_SD * growth)


def sample_clouds(jaw: Jaw, seed: int = 0) -> torch.Tensor:
    rng = np.random.default_rng(seed)
    clouds = [sample_surface(jaw.aligned, POINTS, rng, jaw.stable_faces)[0] for _ in range(CLOUDS)]
    return torch.from_numpy(np.array(clouds, np.float32))


@torch.no_grad()
def embed(encoder: Encoder, clouds: torch.Tensor) -> Floats:
    return _embed(encoder, clouds).cpu().double().numpy()


def _growth(encoder: Encoder, clouds: torch.Tensor, step: float = 0.05) -> Floats:
    larger, smaller = (embed(encoder, clouds[:GROWTH_CLOUDS] * np.exp(change)) for change in (step, -step))
    return (larger - smaller) / (2 * step)


def _embed(encoder: Encoder, clouds: torch.Tensor) -> torch.Tensor:
    """Every other cloud is mirrored, so that a jaw and its mirror image get one answer."""
    sides = torch.tensor(np.resize([np.ones(3), MIRROR], (len(clouds), 1, 3))).float()
    embeddings: torch.Tensor = encoder((clouds * sides).to(encoder.mixer.weight.device))
    return embeddings.mean(0)
