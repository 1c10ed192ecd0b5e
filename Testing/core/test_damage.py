import numpy as np
import pytest
import trimesh

import inference_core
from inference_core import InputError
from inference_core.anatomy.measurements import measure_pieces
from inference_core.anatomy.preparation import remains_from_mask
from inference_core.anatomy.template import ALONG_RAMUS, load_template
from inference_core.formats.specimens import read_specimen
from inference_core.osteometry import KEYS, on_both_sides
from Testing.standins.altered_jaws import moved
from Testing.standins.damaged_jaws import DAMAGES, carve

CONDYLES, CORONOIDS, ANGLES = (set(on_both_sides(part)) for part in ("condyle", "coronoid", "angle"))
LEFT_HALF = {f"{part}_left" for part in ("condyle", "coronoid", "ramus", "angle", "body")}


@pytest.fixture(scope="module")
def whole(data):
    file = data / "mandibles" / "deepmind-tcia" / "oncologist" / "0522c0419.nrrd"
    return remains_from_mask(read_specimen(file).image)


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        ("Both condyles cut by 5 mm", CONDYLES),
        ("Both condyles worn by 5 mm", CONDYLES),
        ("Both lateral poles chipped by 5 mm", CONDYLES),
        ("Both coronoids cut by 10 mm", CORONOIDS),
        ("Both angles chipped by 6 mm", ANGLES),
        ("One upper ramus gone", {"condyle_left", "coronoid_left", "ramus_left"}),
        ("Half a jaw", {*LEFT_HALF, "chin"}),
        ("Half a jaw with its chin", LEFT_HALF),
        ("In two pieces, 2 mm apart", {"chin"}),
    ],
)
def test_a_cut_jaw_goes_to_the_discriminant_with_what_survives(whole, damage, lost):
    result = inference_core.estimate(moved(carve(whole.whole_jaw, DAMAGES[damage]), np.random.default_rng(0)))
    assert (result.method, result.saliency, set(result.damaged)) == ("osteometric", None, lost)
    truth, kept = measure_pieces(whole.pieces).values, KEYS.keys() & result.measurements
    assert kept == KEYS.keys() - result.absent
    assert {key: result.measurements[key] for key in kept} == pytest.approx(
        {key: truth[key] for key in kept}, abs=2
    )


def test_no_breadth_spans_a_break(jaw):
    result = inference_core.measure(carve(jaw, DAMAGES["In two pieces, 2 mm apart"]))
    assert "span a break" in result.absent["bicondylar_breadth"]
    assert {"ramus_height_left", "ramus_height_right"} <= result.measurements.keys()
    assert "2 pieces" in result.warnings[0]


def test_a_body_alone_is_measured_but_not_estimated(jaw):
    body = carve(jaw, DAMAGES["The body alone"])
    assert "body_thickness" in inference_core.measure(body).measurements
    with pytest.raises(InputError, match=r"left condyle.*needs some of these"):
        inference_core.estimate(body)


def test_condyles_worn_to_closed_stumps_are_left_out():
    mesh = load_template().mesh.copy()
    heights = mesh.vertices @ ALONG_RAMUS
    excess = (heights - heights.max() + 11).clip(0) * (mesh.vertices[:, 1] > mesh.bounds[1, 1] - 22)
    mesh.vertices -= np.outer(excess, ALONG_RAMUS)
    assert set(inference_core.measure(mesh).damaged) == CONDYLES


def test_a_hole_at_a_landmark_is_damage():
    mesh = load_template().mesh
    heights = mesh.triangles_center @ ALONG_RAMUS
    is_hole = (heights > heights.max() - 2) & (mesh.triangles_center[:, 0] > 0)
    assert inference_core.measure(trimesh.Trimesh(mesh.vertices, mesh.faces[~is_hole])).damaged == (
        "condyle_left",
    )


@pytest.mark.parametrize(
    ("file", "label", "lost"),
    [
        ("label-maps/spl-head-neck.nrrd", 25, CONDYLES),
        ("mandibles/deepmind-tcia/oncologist/TCGA-CV-A6JY.nrrd", None, LEFT_HALF),
        ("meshes/dynjaw_jaw.obj", None, {*CONDYLES, *CORONOIDS, "ramus_left", "ramus_right"}),
        ("meshes/dynjaw_jawReconLeft.obj", None, {"condyle_left", "coronoid_left", "ramus_left"}),
    ],
)
def test_real_incomplete_jaws_never_go_to_pointnet(data, file, label, lost):
    result = inference_core.estimate(data / file, label=label)
    assert (result.method, set(result.damaged)) == ("osteometric", lost)
    assert "bicondylar_breadth" not in result.measurements


def test_an_excluded_part_takes_its_measurements_and_pointnet_with_it(mean_jaw):
    result = inference_core.estimate(mean_jaw, exclude=["Condyle left", "GOG"])
    assert result.method == "osteometric"
    assert result.discriminant.measurements == (
        "min_ramus_breadth",
        "ramus_height",
        "coronoid_height",
        "condyle_chin_length",
    )
    assert result.absent["ramus_height_left"] == "Excluded by the analyst."
    assert result.measurements["ramus_height"] == result.measurements["ramus_height_right"]
    assert inference_core.estimate(mean_jaw, exclude=["chin_height"]).method == "pointnet"
    with pytest.raises(InputError, match="Cannot exclude"):
        inference_core.estimate(mean_jaw, exclude=["condile"])


def test_a_childs_size_is_measured_but_not_estimated(mean_jaw):
    child = mean_jaw.copy().apply_scale(0.75)
    assert inference_core.measure(child).measurements["bicondylar_breadth"] == pytest.approx(90, abs=1)
    with pytest.raises(InputError, match="Only adults"):
        inference_core.estimate(child)


def test_other_bone_stuck_to_a_part_is_not_measured():
    mesh = load_template().mesh
    gonion = mesh.vertices[np.argmax(mesh.vertices @ [0.1, 0.5, -0.866])]
    spur = trimesh.creation.cylinder(3, segment=[gonion, gonion + np.array([14, 0, -4])])
    result = inference_core.estimate(mesh + spur)
    assert (result.method, result.damaged) == ("osteometric", ("angle_left",))


def test_pieces_may_lie_anyhow(jaw):
    left, right = sorted(
        carve(jaw, DAMAGES["In two pieces, 2 mm apart"]).split(), key=lambda half: -half.area
    )[:2]
    right.apply_transform(trimesh.transformations.rotation_matrix(2, [1, 1, 0])).apply_translation(
        [0, 0, 130]
    )
    values = inference_core.measure(left + right).measurements
    assert values["ramus_height_left"] == pytest.approx(values["ramus_height_right"], abs=1)


def test_a_bite_out_of_a_ramus_is_not_measured_as_its_breadth(jaw, mesh_estimate):
    front = trimesh.transform_points([mesh_estimate.landmarks["ramus_front_left"]], jaw.registration.to_frame)
    result = inference_core.measure(carve(jaw, lambda _, places: 9 - np.linalg.norm(places - front, axis=1)))
    assert "ramus_left" in result.damaged
    assert result.measurements["min_ramus_breadth"] == pytest.approx(
        mesh_estimate.measurements["min_ramus_breadth"], abs=0.5
    )
