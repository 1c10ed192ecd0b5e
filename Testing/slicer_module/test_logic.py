import json

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
import vtk
from matplotlib.colors import to_rgb
from PIL import Image

import inference_core
from inference_core import InputError
from inference_core.osteometry import LINES
from inference_core.report.presentation import SALIENCY_COLOURS, SEX_COLOURS
from MandibleSexLib.scene import views
from MandibleSexLib.scene.case import Case, Display
from MandibleSexLib.scene.tables import RECORD_ATTRIBUTE
from Testing.standins.auto3dseg import write_model_folder
from Testing.standins.cohorts import measurement_rows, write_rows
from Testing.standins.dicom_variants import RESCANNED, load_slices
from Testing.standins.slicer_app import grid_transform

LPS_TO_RAS = np.array([-1, -1, 1])
SHIFT = np.array([30.0, -20.0, 100.0])


def share(pixels, colour):
    directions = pixels / np.linalg.norm(pixels, axis=-1, keepdims=True).clip(1)
    return (directions @ colour / np.linalg.norm(colour) > 0.997).mean()


def bone_and_legend(picture):
    return np.split(picture.astype(float), [int(0.88 * picture.shape[1])], axis=1)


def assert_shows_saliency_and_legend(picture):
    bone, legend = bone_and_legend(picture)
    assert share(bone, SALIENCY_COLOURS[0]) > 0.03
    assert share(bone, SALIENCY_COLOURS[3]) > 0.0005
    assert share(bone, views.LANDMARK_COLOUR) > 0.0005
    assert all(share(legend, colour) > 0.0005 for colour in SALIENCY_COLOURS)


def test_from_a_dicom_volume_to_the_rendered_3d_view(app, logic, view, data, dicom_estimate, tmp_path):
    volume, stages = app.load_series(data / "ct" / "head-neck-dicom", "Neck"), []
    case = logic.estimate(volume, progress=lambda stage, _: stages.append(stage))

    assert case.record["p_female"] == pytest.approx(dicom_estimate.p_female, abs=0.01)
    assert case.record["input_sha256"] == dicom_estimate.fingerprint.sha256
    assert {"Copying the input", "Finding the mandible", "Building the surface"} <= set(stages)
    points = slicer.util.arrayFromModelPoints(case.model)
    assert points.mean(0) == pytest.approx(dicom_estimate.surface.vertices.mean(0) * LPS_TO_RAS, abs=0.2)
    segmentation = case.segmentation.GetSegmentation()
    assert segmentation.GetNumberOfSegments() == 1
    assert segmentation.GetNthSegment(0).GetName() == "Mandible"
    assert "SCT^91609006^Mandible" in segmentation.GetNthSegment(0).GetTerminology()
    voxels = slicer.util.arrayFromSegmentBinaryLabelmap(case.segmentation, case.segment_id, volume)
    assert np.median(slicer.util.arrayFromVolume(volume)[voxels > 0]) > 500
    assert case.lines.keys() == LINES.keys()
    for key, line in case.lines.items():
        assert line.GetLineLengthWorld() == pytest.approx(dicom_estimate.measurements[key], abs=0.3)
    picture = view.render()
    Image.fromarray(picture).save(tmp_path / "view.png")
    assert_shows_saliency_and_legend(picture)


@pytest.mark.parametrize("variant", ["Gantry tilt of 20°", "Uneven slices"])
def test_an_irregular_series_gives_the_commands_result(app, logic, data, tmp_path, variant):
    folder = RESCANNED[variant](load_slices(data / "ct" / "head-neck-dicom"), tmp_path / "series")
    volume = app.load_series(folder, "Neck")
    case, expected = logic.estimate(volume), inference_core.estimate(folder)
    assert case.record["p_female"] == pytest.approx(expected.p_female, abs=0.01)
    assert case.record["warnings"] == list(expected.warnings)
    centre = slicer.util.arrayFromModelPoints(case.model).mean(0)
    assert centre == pytest.approx(expected.surface.vertices.mean(0) * LPS_TO_RAS, abs=0.2)


def test_a_saved_scene_reopens_with_the_result_and_its_looks(view, case, app, head_estimate, saved, tmp_path):
    record = case.record
    assert record["p_female"] == pytest.approx(head_estimate.p_female, abs=0.01)
    assert json.loads(case.table.GetAttribute(RECORD_ATTRIBUTE)) == record
    rows = {case.table.GetCellText(row, 0): case.table.GetCellText(row, 1) for row in range(20)}
    assert "not validated for casework" in rows["Warning"]
    assert case.changes() == []
    picture = view.render()
    Image.fromarray(picture).save(tmp_path / "view.png")
    assert_shows_saliency_and_legend(picture)

    case.display, case.confirmed = Display("signed", landmarks=False, lines=False), True
    views.paint(case, [])
    app.reopen(saved / "again.mrb")
    (case,) = Case.all()
    assert (case.record, case.display.colours, case.confirmed, case.changes()) == (record, "signed", True, [])
    picture = view.render()
    Image.fromarray(picture).save(tmp_path / "signed.png")
    bone, legend = bone_and_legend(picture)
    assert share(bone, views.LANDMARK_COLOUR) == 0
    assert all(share(legend, to_rgb(colour)) > 0.0002 for colour in SEX_COLOURS.values())


def linear_shift():
    shift = vtk.vtkTransform()
    shift.Translate(SHIFT)
    return shift


def grid_shift():
    return grid_transform(np.tile(SHIFT, (2, 2, 2, 1)), [-500] * 3, [1000] * 3)


@pytest.mark.parametrize("make_shift", [linear_shift, grid_shift])
def test_a_parent_transform_is_honoured(app, logic, head_file, head_estimate, make_shift):
    volume = app.load_volume([head_file], "Head")
    app.put_under(volume, make_shift())
    origin = volume.GetOrigin()

    points = slicer.util.arrayFromModelPoints(logic.estimate(volume).model)

    expected = head_estimate.surface.vertices.mean(0) * LPS_TO_RAS + SHIFT
    assert points.mean(0) == pytest.approx(expected, abs=0.05)
    assert volume.GetOrigin() == origin


def test_a_laboratorys_own_model_works_at_once(app, logic, jaw_file, tmp_path):
    file = tmp_path / "lab.safetensors"
    inference_core.train(write_rows(measurement_rows(20), tmp_path / "lab.csv"), file, name="Our laboratory")
    case = logic.estimate(app.load_model(jaw_file), model=file)
    assert case.record["model"] == "Our laboratory"
    assert case.record["p_female"] == pytest.approx(
        inference_core.estimate(jaw_file, model=file).p_female, abs=0.01
    )


def test_a_model_under_a_transform(app, logic, jaw_file, mesh_estimate, saved):
    model = app.load_model(jaw_file)
    app.put_under(model, linear_shift())
    case = logic.estimate(model)
    assert case.record["p_female"] == pytest.approx(mesh_estimate.p_female, abs=0.01)
    expected = mesh_estimate.landmarks["gnathion"] * LPS_TO_RAS + SHIFT
    assert case.found_landmarks["gnathion"] == pytest.approx(expected, abs=0.5)
    assert case.segmentation is None
    assert not model.GetDisplayNode().GetVisibility()
    app.reopen(saved / "model.mrb")
    (case,) = Case.all()
    assert case.changes() == []
    slicer.util.arrayFromModelPoints(case.input)[0] += 0.5
    assert case.changes() == ["the input"]


def test_a_segmentation_of_another_tool(app, logic, data):
    path = data / "label-maps" / "dental-cbct.nii.gz"
    node = app.load_segmentation(path)
    with pytest.raises(InputError, match="Choose the segment"):
        logic.estimate(node)
    for index, name in enumerate(["Skull", "Mandible", "Upper Teeth", "Lower Teeth", "Mandibular canal"]):
        node.GetSegmentation().GetNthSegment(index).SetName(name)
    app.put_under(node, linear_shift())

    case, expected = logic.estimate(node), inference_core.estimate(path, label=2)

    assert case.record["p_female"] == pytest.approx(expected.p_female, abs=0.01)
    assert case.found_landmarks["gnathion"] == pytest.approx(
        expected.landmarks["gnathion"] * LPS_TO_RAS + SHIFT, abs=0.5
    )
    assert case.segmentation is node
    assert app.scene.GetNumberOfNodesByClass("vtkMRMLSegmentationNode") == 1


@pytest.mark.parametrize("is_label_map", [0, 1])
def test_a_mask_loaded_as_a_volume(logic, head_estimate, saved, is_label_map):
    sitk.WriteImage(head_estimate.mask, saved / "mask.nii.gz")
    volume = slicer.modules.volumes.logic().AddArchetypeVolume(
        str(saved / "mask.nii.gz"), "Mask", is_label_map
    )
    first = logic.estimate(volume).record
    assert first["p_female"] == pytest.approx(head_estimate.p_female, abs=0.01)
    assert logic.estimate(volume).record == first


def test_a_segment_that_is_only_a_surface(app, logic, jaw_file, mesh_estimate):
    case = logic.estimate(app.load_segmentation(jaw_file))
    assert case.record["p_female"] == pytest.approx(mesh_estimate.p_female, abs=0.01)
    assert case.changes() == []


def test_the_whole_head_gives_every_structure(app, logic, head_file, tmp_path):
    weights = write_model_folder(tmp_path / "weights")
    volume = app.load_volume([head_file], "Head")
    case = logic.estimate(volume, segmenter="auto3dseg", weights=weights, whole_head=True)
    segmentation = case.segmentation.GetSegmentation()
    assert segmentation.GetNumberOfSegments() == 9
    assert len({segmentation.GetNthSegment(index).GetColor() for index in range(9)}) == 9
    assert segmentation.GetSegment(case.segment_id).GetName() == "Mandible"
    assert case.record["method"] == "pointnet"


def test_a_damaged_jaw_is_shown_as_plain_bone(app, logic, view, head, mesh_estimate, tmp_path):
    x, y, z = head.TransformPhysicalPointToIndex(mesh_estimate.landmarks["condylion_left"].tolist())
    cut = sitk.Image(head)
    cut[x - 20 : x + 15, y - 15 : y + 15, z - 16 : z + 5] = 40
    sitk.WriteImage(cut, tmp_path / "cut.nrrd")
    case = logic.estimate(app.load_volume([tmp_path / "cut.nrrd"], "Cut"))
    assert (case.record["method"], case.record["damaged"]) == ("osteometric", ["condyle_left"])
    assert (case.model.GetName(), case.model.GetDisplayNode().GetScalarVisibility()) == ("Cut surface", 0)
    assert "bicondylar_breadth" not in case.lines
    picture = view.render()
    Image.fromarray(picture).save(tmp_path / "view.png")
    assert share(bone_and_legend(picture)[0], SALIENCY_COLOURS[0]) > 0.03


def test_a_refusal_leaves_no_node(app, logic, head, tmp_path):
    sitk.WriteImage(head[:, :, 190:], tmp_path / "vault.nrrd")
    volume = app.load_volume([tmp_path / "vault.nrrd"], "Vault")
    nodes = app.scene.GetNumberOfNodes()
    with pytest.raises(InputError, match="No mandible"):
        logic.estimate(volume)
    assert app.scene.GetNumberOfNodes() == nodes


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("ScalarVolume", "is empty"),
        ("Model", "no surface"),
        ("Segmentation", "no segments"),
        ("Table", "must be"),
    ],
)
def test_an_empty_node_is_refused(app, logic, kind, cause):
    with pytest.raises(InputError, match=cause):
        logic.estimate(app.scene.AddNewNodeByClass(f"vtkMRML{kind}Node"))


def test_an_input_deleted_during_the_run_gets_no_result(app, logic, jaw_file):
    model = app.load_model(jaw_file)

    def delete(stage, _):
        if stage == "Showing the result":
            app.scene.RemoveNode(model)

    with pytest.raises(InputError, match="deleted"):
        logic.estimate(model, progress=delete)
    assert app.scene.GetNumberOfNodesByClass("vtkMRMLModelNode") == len(Case.all()) == 0
