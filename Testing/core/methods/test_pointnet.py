from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from inference_core import InputError, estimate, load_model
from inference_core.anatomy.preparation import remains_from_mesh
from inference_core.anatomy.template import Region
from inference_core.methods.assessment import assess
from inference_core.methods.pointnet.classifier import fit_classifier
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.layers import CloudPooling, Pooling
from inference_core.methods.pointnet.reading import read_jaw
from inference_core.methods.verdict import Rules
from Testing.benchmarks.estimate.saliency import correlation, effect_of_pushing


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def reading(model, jaw):
    return read_jaw(model.encoder, model.classifier, jaw, Rules())


@pytest.mark.parametrize("pooling", [CloudPooling, Pooling])
@pytest.mark.parametrize("is_training", [True, False])
def test_the_shortcuts_change_neither_features_nor_gradients_nor_statistics(pooling, is_training):
    torch.manual_seed(0)
    quick = pooling(3, 8, 16, 32).double()
    for parameter in quick.parameters():
        torch.nn.init.normal_(parameter)  # a negative gain makes the lowest point win
    layers = deepcopy(list(quick)[::2])
    plain = torch.nn.Sequential(*(part for of in layers for part in (of.linear, of.norm, torch.nn.ReLU())))
    clouds = (1 + torch.randn(2, 1500, 3, dtype=torch.double)).requires_grad_()

    def run(network, forward):
        forward()
        network.train(is_training)
        features = forward()
        return features, torch.autograd.grad(features.square().sum(), [clouds, *network.parameters()])

    found = run(quick, lambda: quick(clouds))
    expected = run(plain, lambda: plain(clouds.flatten(0, 1)).unflatten(0, (2, -1)).amax(1))
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(list(quick.buffers()), list(plain.buffers()))


def test_saliency_follows_the_classifier_and_spares_the_ridge(model, jaw, reading):
    saliency = reading.saliency.magnitude
    assert saliency.shape == (len(jaw.surface.vertices),)
    assert (saliency.min(), saliency.max()) == (0, 1)
    assert not saliency[jaw.regions == Region.RIDGE].any()
    assert (saliency[jaw.regions != Region.RIDGE] > 0).mean() > 0.95
    assert sum(reading.saliency.by_region.values()) == pytest.approx(1)
    other = replace(model.classifier, weights=np.random.default_rng(0).normal(size=256))
    assert np.abs(read_jaw(model.encoder, other, jaw, Rules()).saliency.magnitude - saliency).max() > 0.2


def test_saliency_is_repeatable_and_depends_on_the_weights(model, jaw, reading):
    torch.manual_seed(0)
    again, random = (
        correlation(
            jaw,
            read_jaw(encoder, model.classifier, jaw, Rules(), 1).saliency.magnitude,
            reading.saliency.magnitude,
        )
        for encoder in (model.encoder, Encoder().eval())
    )
    assert random < 0.6 < 0.9 < again


def test_a_swelling_matters_more_where_the_saliency_is_high(model, jaw, reading):
    stable = np.flatnonzero(jaw.regions != Region.RIDGE)
    ranked = stable[np.argsort(reading.saliency.magnitude[stable])]
    assert effect_of_pushing(model, jaw, ranked[-1]) > 3 * effect_of_pushing(
        model, jaw, ranked[len(ranked) // 4]
    )


def test_the_signed_map_marks_a_deepened_angle_as_male(model, jaw):
    mesh = jaw.aligned.copy()
    offsets = np.abs(mesh.vertices) - [46, 22, 20]
    mesh.vertices[:, 2] -= (
        5 * np.exp(-np.square(offsets).sum(1) / 300) * (mesh.vertices[:, 1] > 0) * (mesh.vertices[:, 2] < 0)
    )
    deep = remains_from_mesh(mesh, None).pieces[0].jaw
    signed = read_jaw(model.encoder, model.classifier, deep, Rules()).saliency.signed
    assert deep.regions[signed.argmin()] == Region.ANGLE
    assert signed[deep.regions == Region.ANGLE].mean() < 0


def test_a_change_of_size_is_foreseen(mean_jaw, reading):
    smaller = estimate(mean_jaw.copy().apply_scale(0.92))
    assert reading.judge(0.92).p_female == pytest.approx(smaller.p_female, abs=0.02)


def test_a_childs_jaw_is_refused_before_the_network_runs(model, jaw, monkeypatch):
    monkeypatch.delattr("inference_core.methods.pointnet.reading.read_jaw")
    with pytest.raises(InputError, match="as a child is"):
        assess(model, jaw, {"bicondylar_breadth": 85}, Rules())


def test_a_saved_model_predicts_the_same(model, mean_jaw, mesh_estimate, tmp_path):
    model.save(tmp_path / "model.safetensors")
    found, expected = (
        estimate(mean_jaw, model=tmp_path / "model.safetensors").record(""),
        mesh_estimate.record(""),
    )
    assert found | {"model_sha256": ""} == expected | {"model_sha256": ""}  # the shipped file is of format 3
    load_model(tmp_path / "model.safetensors").save(tmp_path / "again.safetensors")
    assert (tmp_path / "again.safetensors").read_bytes() == (tmp_path / "model.safetensors").read_bytes()


def judge(classifier, embedding):
    return classifier.calibration(Rules()).judge(
        classifier.score(embedding), classifier.typicality(embedding)
    )


def sample(men, women, separation):
    is_female = np.arange(men + women) >= men
    embeddings = np.random.default_rng(0).normal(size=(men + women, 6))
    embeddings[:, 0] += np.where(is_female, 0.5, -0.5) * separation
    return embeddings, is_female


def test_probabilities_are_the_true_posterior_under_equal_priors():
    classifier = fit_classifier(*sample(300, 100, separation=2), np.zeros(6))
    for position in (-1, 0, 1):
        truth = 1 / (1 + np.exp(-2 * position))
        assert judge(classifier, position * np.eye(6)[0]).p_female == pytest.approx(truth, abs=0.06)


def test_a_small_sample_and_an_unknown_population_both_add_doubt():
    case = np.eye(6)[0]
    large, small = (judge(fit_classifier(*sample(n, n, 3), np.zeros(6)), case) for n in (80, 8))
    unknown_population = judge(fit_classifier(*sample(80, 80, 3), case), case)
    assert np.ptp(small.interval) > 2 * np.ptp(large.interval)
    assert 0.5 < unknown_population.p_female < 0.9 < large.p_female


def test_a_case_unlike_both_sexes_gets_no_call():
    verdict = judge(fit_classifier(*sample(40, 40, 3), np.eye(6)[0]), 15 * np.eye(6)[0])
    assert verdict.p_female == pytest.approx(80 / 81)
    assert verdict.sex == "indeterminate"
