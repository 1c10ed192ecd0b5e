import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

import inference_core
from inference_core.anatomy import mandibulometer
from inference_core.anatomy.template import load_template
from inference_core.osteometry import DEFINITIONS, KEYS
from Testing.standins import altered_jaws as altered


def test_the_mean_jaw_has_every_measurement_alike_on_both_sides(mesh_estimate):
    values = mesh_estimate.measurements
    assert (values.keys(), mesh_estimate.absent) == ({*KEYS, *DEFINITIONS}, {})
    assert values["bicondylar_breadth"] == pytest.approx(load_template().mesh.extents[0], abs=0.3)
    for key, (name, _) in KEYS.items():
        assert values[key] == pytest.approx(values[name], abs=0.4)
        assert values[key] == pytest.approx(DEFINITIONS[name].typical, abs=4)


def test_the_mandibulometers_planes_touch_the_bone_and_meet_at_its_hinge(jaw):
    device = mandibulometer.set_up(jaw)
    from_hinge = jaw.aligned.vertices[:, 1:] - device.hinge
    for along, turn in ((device.along_table, -1), (device.along_board, 1)):
        inward = turn * np.array([-along[1], along[0]])
        assert (from_hinge @ inward).min() == pytest.approx(0, abs=0.2)
    assert device.along_table == pytest.approx([-1, 0], abs=0.03)  # the template rests on a level table


def test_leaning_the_rami_back_opens_the_angle_by_as_much(jaw, mesh_estimate):
    sheared = jaw.aligned.copy()
    sheared.vertices[:, 1] += 0.2 * sheared.vertices[:, 2]
    lean = np.radians(mesh_estimate.measurements["mandibular_angle"] - 90)
    expected = 90 + np.degrees(np.arctan(np.tan(lean) + 0.2))
    assert inference_core.measure(sheared).measurements["mandibular_angle"] == pytest.approx(expected, abs=1)


def test_a_resorbed_ridge_gives_no_heights(jaw):
    result = inference_core.measure(altered.resorbed(jaw, 12))
    assert result.absent.keys() == {"chin_height", "body_height_left", "body_height_right"}
    assert "resorbed" in result.absent["chin_height"]
    assert "infradentale" not in result.landmarks


def test_crowns_are_not_taken_for_the_crest(data):
    labels = sitk.ReadImage(data / "label-maps" / "dental-cbct.nii.gz")
    assert 25 < inference_core.measure(labels, label=2).measurements["chin_height"] < 32
    assert "crowns" in inference_core.measure((labels == 2) | (labels == 4)).absent["chin_height"]


def test_two_raters_contours_measure_alike(data):
    first, second = (
        inference_core.measure(data / "mandibles" / "deepmind-tcia" / rater / "0522c0057.nrrd").measurements
        for rater in ("oncologist", "radiographer")
    )
    assert first == pytest.approx(second, abs=2.8)  # a technical error of 2


@pytest.mark.parametrize("person", ["0522c0001", "0522c0014", "0522c0125"])
def test_landmarks_lie_by_the_published_ones(data, person):
    published = pd.read_csv(
        data / "landmarks" / "pddca" / f"{person}.fcsv", comment="#", header=None, index_col=11
    )
    ours = inference_core.measure(data / "mandibles" / "pddca" / f"{person}.nrrd").landmarks
    for theirs, name in {"chin": "gnathion", "mand_l": "condylion_left", "mand_r": "condylion_right"}.items():
        position = published.loc[theirs, [1, 2, 3]].to_numpy(float) * [-1, -1, 1]
        assert np.linalg.norm(ours[name] - position) < 12
