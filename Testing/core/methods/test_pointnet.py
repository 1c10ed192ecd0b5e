from dataclasses import replace

import numpy as np
import pytest
import torch

from inference_core import load_model
from inference_core.anatomy.preparation import jaw_from_mesh
from inference_core.anatomy.template import Region
from inference_core.methods.pointnet.classifier import fit_classifier
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.model import embed
from inference_core.methods.verdict import Verdict


@pytest.fixture(scope="module")
def jaw(mean_jaw):
    return jaw_from_mesh(mean_jaw, None)[0]


def test_the_shortcuts_of_inference_change_neither_embedding_nor_gradient():
    torch.manual_seed(0)
    encoder = Encoder().double()
    clouds = (30 * torch.randn(2, 1500, 3, dtype=torch.double)).requires_grad_()
    encoder(clouds)
    quick = encoder.eval()(clouds)
    encoder.train()
    for module in encoder.modules():
        if isinstance(module, torch.nn.BatchNorm1d | torch.nn.Dropout):
            module.eval()
    plain = encoder(clouds)
    torch.testing.assert_close(quick, plain)
    torch.testing.assert_close(*(torch.autograd.grad(output.sum(), clouds)[0] for output in (quick, plain)))


def test_saliency_follows_the_classifier_and_spares_the_ridge(jaw):
    model = load_model()
    _, saliency = model.predict(jaw)
    assert saliency.shape == (len(jaw.surface.vertices),)
    assert (saliency.min(), saliency.max()) == (0, 1)
    assert not saliency[jaw.regions == Region.RIDGE].any()
    assert (saliency[jaw.regions != Region.RIDGE] > 0).mean() > 0.95
    other_weights = np.random.default_rng(0).normal(size=256)
    _, other = replace(model, classifier=replace(model.classifier, weights=other_weights)).predict(jaw)
    assert np.abs(other - saliency).max() > 0.2


def test_a_saved_model_predicts_the_same(jaw, tmp_path):
    model = load_model()
    model.save(tmp_path / "model.safetensors")
    assert load_model(tmp_path / "model.safetensors").predict(jaw)[0] == model.predict(jaw)[0]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_agrees_with_the_cpu(jaw):
    encoder = load_model().encoder
    assert embed(encoder.cuda(), jaw) == pytest.approx(embed(encoder.cpu(), jaw), abs=0.01)


def sample(men, women, separation):
    is_female = np.arange(men + women) >= men
    embeddings = np.random.default_rng(0).normal(size=(men + women, 6))
    embeddings[:, 0] += np.where(is_female, 0.5, -0.5) * separation
    return embeddings, is_female


def test_probabilities_are_the_true_posterior_under_equal_priors():
    classifier = fit_classifier(*sample(300, 100, separation=2), np.zeros(6))
    for position in (-1, 0, 1):
        truth = 1 / (1 + np.exp(-2 * position))
        assert classifier.judge(position * np.eye(6)[0]).p_female == pytest.approx(truth, abs=0.06)


def test_a_small_sample_and_an_unknown_population_both_add_doubt():
    case = np.eye(6)[0]
    large, small = (fit_classifier(*sample(n, n, 3), np.zeros(6)).judge(case) for n in (80, 8))
    unknown_population = fit_classifier(*sample(80, 80, 3), case).judge(case)
    assert np.ptp(small.interval) > 2 * np.ptp(large.interval)
    assert 0.5 < unknown_population.p_female < 0.9 < large.p_female


def test_a_case_unlike_both_sexes_gets_no_call():
    verdict = fit_classifier(*sample(40, 40, 3), np.eye(6)[0]).judge(15 * np.eye(6)[0])
    assert verdict.p_female > 0.99
    assert verdict.sex == "indeterminate"


@pytest.mark.parametrize(
    ("p_female", "sex"), [(0.05, "male"), (0.11, "indeterminate"), (0.89, "indeterminate"), (0.91, "female")]
)
def test_a_call_needs_a_posterior_of_090(p_female, sex):
    assert Verdict(p_female, (0, 1), {"female": 0.5, "male": 0.5}).sex == sex
