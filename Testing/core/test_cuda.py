"""`pytest -m cuda`: the GPU against the CPU."""

from contextlib import contextmanager

import numpy as np
import pytest
import SimpleITK as sitk
import torch

import inference_core
from inference_core import device
from inference_core.formats.grids import bounds
from inference_core.methods.pointnet.learning import Schedule
from inference_core.progress import silent
from inference_core.segmentation.network import Network, build_module
from inference_core.segmentation.runner import run_network
from Testing.benchmarks.segmentation.scoring import dice
from Testing.standins.auto3dseg import FULL_SIZE
from Testing.standins.cohorts import taught_on_boxes

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")]


@contextmanager
def without_gpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: False)
        yield


@contextmanager
def gpu_memory(megabytes):
    torch.cuda.empty_cache()
    device._warn_once.cache_clear()
    allowed = torch.cuda.memory_reserved() + megabytes * 2**20
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def assert_same_result(found, expected):
    assert found.p_female == pytest.approx(expected.p_female, abs=0.01)
    assert found.measurements == pytest.approx(expected.measurements, abs=0.5)


def test_a_mesh_gets_the_same_estimate_and_saliency(mean_jaw, mesh_estimate):
    with without_gpu():
        expected = inference_core.estimate(mean_jaw)
    assert mesh_estimate.p_female == pytest.approx(expected.p_female, abs=1e-4)
    np.testing.assert_allclose(mesh_estimate.saliency, expected.saliency, atol=0.01)


def test_a_real_ct_gets_the_same_mask_and_estimate(data, dicom_estimate):
    with without_gpu():
        expected = inference_core.estimate(data / "ct" / "head-neck-dicom")
    assert dice(dicom_estimate.mask, expected.mask) > 0.999
    assert_same_result(dicom_estimate, expected)


def test_mixed_precision_holds_on_a_network_of_auto3dsegs_size(head):
    torch.manual_seed(0)
    config = FULL_SIZE | {"roi_size": [96, 96, 64]}
    network = Network("", build_module(config), config, {}, 8, mixed_precision=True)
    box = bounds(head).mean(0) + np.array([[-30], [30]])
    found = run_network(network, head, box, "", silent)
    with without_gpu():
        expected = run_network(network, head, box, "", silent)
    leads = [sitk.GetArrayFromImage(each.mandible_lead) for each in (found, expected)]
    assert 0 < np.std(leads[0] - leads[1]) < 0.01 * np.std(leads[1])


@pytest.mark.parametrize("megabytes", [0, 64])
def test_the_cpu_takes_over_when_memory_runs_out(head, head_estimate, caplog, megabytes):
    stages = []
    with gpu_memory(megabytes):
        found = inference_core.estimate(head, progress=lambda stage, _: stages.append(stage))
    assert_same_result(found, head_estimate)
    assert caplog.messages == [device.OUT_OF_MEMORY]
    assert megabytes or any("on the CPU" in stage for stage in stages)


@pytest.mark.parametrize("architecture", ["flat", "hierarchical"])
def test_training_is_repeatable_and_survives_a_full_gpu(architecture):
    schedule = Schedule(1e-3, epochs=3, patience=3)
    first, second = (taught_on_boxes(architecture, schedule)[1] for _ in range(2))
    with gpu_memory(0):
        taken_over = taught_on_boxes(architecture, schedule)[1]
    with without_gpu():
        on_cpu = taught_on_boxes(architecture, schedule)[1]
    assert first == second != on_cpu == taken_over
    assert first[0] == pytest.approx(on_cpu[0], abs=1e-3)
