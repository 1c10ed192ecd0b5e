import numpy as np
import pytest
import SimpleITK as sitk
import torch
from monai.data.utils import compute_importance_map
from monai.inferers import sliding_window_inference

from inference_core.formats.grids import bounds, index_to_physical
from inference_core.progress import silent
from inference_core.segmentation.network import Network, build_module, normalize
from inference_core.segmentation.runner import NOT_MANDIBLE, run_network
from inference_core.segmentation.windows import (
    MIN_SAY_KEPT,
    covering_windows,
    window_starts,
    windows_with_a_say,
)

CONFIG = {
    "network": {
        "_target_": "monai.networks.nets.SegResNetDS",
        "init_filters": 2,
        "blocks_down": [1, 1],
        "norm": "INSTANCE_NVFUSER",
        "out_channels": 3,
    },
    "roi_size": [16, 24, 8],
    "normalize_mode": "range",
    "intensity_bounds": [-60, 1700],
    "resample_resolution": [1.1, 1.1, 1.1],
}


@pytest.fixture
def scan():
    image = sitk.GetImageFromArray(np.random.default_rng(0).integers(-1000, 2000, (20, 42, 40), np.int16))
    image.SetOrigin([5, -30, 100])
    return image


def random_network(**changes):
    torch.manual_seed(0)
    return Network("test", build_module(CONFIG).eval(), CONFIG | changes, {2: "Mandible"}, 2)


@pytest.mark.parametrize("is_ras", [False, True])
@pytest.mark.parametrize("stored_as", ["LPS", "SRA"])
def test_the_runner_equals_monais_sliding_window_in_any_voxel_order(scan, stored_as, is_ras):
    network = random_network(orientation_ras=is_ras)
    expected_grid = sitk.DICOMOrient(scan, "RAS" if is_ras else "LPS")
    voxels = normalize(torch.tensor(sitk.GetArrayFromImage(expected_grid).T).float(), CONFIG)
    with torch.no_grad():
        logits = sliding_window_inference(
            voxels[None, None], CONFIG["roi_size"], 1, network.module, 0.25, "gaussian"
        )[0]

    prediction = run_network(network, sitk.DICOMOrient(scan, stored_as), bounds(scan), "", silent)

    assert prediction.labels.IsSameImageGeometryAs(expected_grid)
    lead = sitk.GetArrayFromImage(prediction.mandible_lead).T
    np.testing.assert_allclose(lead, logits[2] - logits[:2].amax(0), atol=1e-3)
    assert (logits.argmax(0).numpy() == sitk.GetArrayFromImage(prediction.labels).T).mean() > 0.99


def test_a_small_box_takes_one_window_of_the_trained_size_inside_the_scan(scan):
    network, shapes = random_network(), []
    network.module.register_forward_pre_hook(lambda _, inputs: shapes.append(list(inputs[0].shape[2:])))
    prediction = run_network(network, scan, index_to_physical(scan, [[0, 38, 9], [3, 41, 11]]), "", silent)
    assert shapes == [CONFIG["roi_size"]]
    assert np.array_equal(
        bounds(prediction.labels)[:, :2], index_to_physical(scan, [[0, 18, 0], [15, 41, 0]])[:, :2]
    )


@pytest.mark.parametrize("length", [144, 145, 252, 253, 900])
def test_windows_cover_the_axis_and_overlap(length):
    starts = window_starts(length, 144)
    assert (starts[0], starts[-1]) == (0, length - 144)
    assert all(np.diff(starts) <= 108)


def test_the_windows_that_are_left_out_have_little_say_in_monais_blend():
    shape, size = (68, 68, 44), (32, 32, 20)
    places = np.linspace([16, 20, 10], [50, 48, 33], 40).astype(int)
    every = covering_windows(shape, size, 0.625)
    kept = windows_with_a_say(every, size, places)

    def weights(windows):
        total = torch.zeros(shape)
        for corner in windows:
            total[tuple(map(slice, corner, np.add(corner, size)))] += compute_importance_map(size, "gaussian")
        return total[tuple(places.T)]

    assert len(kept) < len(every) / 2
    assert (weights(kept) / weights(every)).min() > MIN_SAY_KEPT - 0.03  # MONAI's weights have a floor


def test_a_focus_keeps_the_prediction_there_and_leaves_the_rest_empty(scan):
    network, corner = random_network(), index_to_physical(scan, [[3, 3, 2]])
    whole, focused = (
        sitk.GetArrayFromImage(
            run_network(network, scan, bounds(scan), "", silent, focus=focus).mandible_lead
        )
        for focus in (None, corner)
    )
    np.testing.assert_allclose(focused[:5, :10, :10], whole[:5, :10, :10], atol=1e-5)
    assert (focused[8:] == NOT_MANDIBLE).all()
