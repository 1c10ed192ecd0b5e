import numpy as np
import pytest
import SimpleITK as sitk

import inference_core
from inference_core import CheckWarning, InputError
from inference_core.formats.scans import Scan, Scans, Slices
from inference_core.segmentation import segmenter
from inference_core.segmentation.auto3dseg_run import check_agreement
from inference_core.segmentation.pieces import find_bones
from Testing.benchmarks.segmentation.scoring import dice
from Testing.standins.auto3dseg import write_model_folder


def test_a_series_without_the_whole_jaw_is_passed_over(head, head_estimate):
    images = {"1": head[:, :, 170:], "2": head[::3, ::3, :], "3": head[:, :, 70:], "4": head}
    estimate = inference_core.estimate(
        Scans({label: lambda image=image: Scan(image) for label, image in images.items()})
    )
    assert estimate.p_female == head_estimate.p_female
    assert "Series 2 was passed over. Pixels of 3.0 mm" in estimate.warnings[1]
    assert "Series 3 was passed over. The mandible touches the edge" in estimate.warnings[2]


def test_a_gap_across_the_jaw_is_refused(head):
    slices = Slices(np.array([0, 0, 1.0]), np.delete(np.arange(-100.0, 180), range(90, 101)))
    with pytest.raises(InputError, match="gap of 12 mm"):
        inference_core.estimate(Scans({"1": lambda: Scan(head, slices=slices)}))


def test_the_segmenters_may_differ_in_thickness_but_not_in_parts(head_estimate):
    def bone(mask):
        return find_bones(sitk.Cast(mask, sitk.sitkFloat32) - 0.5)[0]

    ours = head_estimate.mask
    check_agreement(bone(sitk.BinaryDilate(ours, [1] * 3)), bone(ours))
    one_side_lost = sitk.Image(ours)
    one_side_lost[140:, :, :] = 0
    for theirs, own in ((one_side_lost, ours), (ours, one_side_lost)):
        with pytest.raises(InputError, match="disagree"):
            check_agreement(bone(theirs), bone(own))


def test_auto3dseg_is_refused_when_it_misses_the_jaw(head, tmp_path):
    weights = write_model_folder(tmp_path, intensity_bounds=[3000, 5000])
    with pytest.raises(InputError, match="disagree: Auto3DSeg finds no mandible"):
        inference_core.segment(head, segmenter="auto3dseg", weights=weights)


def test_auto3dseg_takes_the_whole_head_where_the_builtin_finds_nothing(
    head, head_estimate, auto3dseg_folder, monkeypatch
):
    monkeypatch.setattr(segmenter, "find_jaw", lambda *_: None)
    with pytest.warns(CheckWarning, match="could not check"):
        mask = inference_core.segment(head, segmenter="auto3dseg", weights=auto3dseg_folder)
    assert dice(mask, head_estimate.mask) > 0.8


def test_auto3dseg_sees_a_prone_head_upright(head, head_estimate, auto3dseg_folder):
    prone = sitk.Image(head)
    prone.SetDirection([-1, 0, 0, 0, -1, 0, 0, 0, 1])
    mask = inference_core.segment(prone, segmenter="auto3dseg", weights=auto3dseg_folder)
    assert dice(mask, head_estimate.mask) > 0.8
