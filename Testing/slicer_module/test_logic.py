import json
import os

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
import vtk
from PIL import Image
from vtk.util.numpy_support import numpy_to_vtk

from inference_core import InputError
from inference_core.report.presentation import SALIENCY_COLOURS
from MandibleSexLib.logic import MandibleSexLogic
from MandibleSexLib.scene import RECORD_ATTRIBUTE
from MandibleSexLib.worker import WorkerError

LPS_TO_RAS = np.array([-1, -1, 1])


def assert_shows_saliency_and_legend(picture):
    def share(pixels, colour):
        directions = pixels / np.linalg.norm(pixels, axis=-1, keepdims=True).clip(1)
        return (directions @ colour / np.linalg.norm(colour) > 0.997).mean()

    bone, legend = np.split(picture.astype(float), [int(0.88 * picture.shape[1])], axis=1)
    assert share(bone, SALIENCY_COLOURS[0]) > 0.03
    assert share(bone, SALIENCY_COLOURS[3]) > 0.0005
    assert all(share(legend, colour) > 0.0005 for colour in SALIENCY_COLOURS)


def test_from_a_dicom_volume_to_the_rendered_3d_view(app, view, data, dicom_estimate, temporary, tmp_path):
    volume = app.load_volume(sorted((data / "ct" / "head-neck-dicom").glob("*.dcm")), "Neck")
    result = MandibleSexLogic().estimate(volume)

    assert result.record["p_female"] == pytest.approx(dicom_estimate.p_female, abs=0.01)
    points = slicer.util.arrayFromModelPoints(result.model)
    assert points.mean(0) == pytest.approx(dicom_estimate.surface.vertices.mean(0) * LPS_TO_RAS, abs=0.2)
    segmentation = result.segmentation.GetSegmentation()
    assert segmentation.GetNumberOfSegments() == 1
    assert segmentation.GetNthSegment(0).GetName() == "Mandible"
    assert "SCT^91609006^Mandible" in segmentation.GetNthSegment(0).GetTerminology()
    voxels = slicer.util.arrayFromSegmentBinaryLabelmap(
        result.segmentation, segmentation.GetNthSegmentID(0), volume
    )
    assert np.median(slicer.util.arrayFromVolume(volume)[voxels > 0]) > 500
    assert list(temporary.iterdir()) == []
    picture = view.render()
    Image.fromarray(picture).save(tmp_path / "view.png")
    assert_shows_saliency_and_legend(picture)


def test_a_saved_scene_reopens_with_the_result(app, view, head_file, tmp_path):
    record = MandibleSexLogic().estimate(app.load_volume([head_file], "Synthetic head")).record
    assert app.scene.WriteToMRB(str(tmp_path / "case.mrb"))
    app.scene.Clear()
    assert app.scene.ReadFromMRB(str(tmp_path / "case.mrb"), False)

    table = app.scene.GetFirstNodeByClass("vtkMRMLTableNode")
    assert json.loads(table.GetAttribute(RECORD_ATTRIBUTE)) == record
    rows = {table.GetCellText(row, 0): table.GetCellText(row, 1) for row in range(table.GetNumberOfRows())}
    assert "not validated for casework" in rows["Warning"]
    assert (
        app.scene.GetFirstNodeByClass("vtkMRMLSegmentationNode").GetSegmentation().GetNumberOfSegments() == 1
    )
    picture = view.render()
    Image.fromarray(picture).save(tmp_path / "view.png")
    assert_shows_saliency_and_legend(picture)


def linear_shift():
    shift = vtk.vtkTransform()
    shift.Translate(30, -20, 100)
    return shift


def grid_shift():
    """The kind of transform with which Slicer corrects gantry tilt."""
    grid = vtk.vtkImageData(dimensions=(2, 2, 2), origin=(-500, -500, -500), spacing=(1000, 1000, 1000))
    grid.point_data.SetScalars(numpy_to_vtk(np.tile([30.0, -20.0, 100.0], (8, 1)), deep=True))
    shift = slicer.vtkOrientedGridTransform()
    shift.SetDisplacementGridData(grid)
    return shift


@pytest.mark.parametrize(("make_shift", "tolerance"), [(linear_shift, 0.05), (grid_shift, 1)])
def test_a_parent_transform_is_honoured(app, head_file, head_estimate, make_shift, tolerance):
    volume = app.load_volume([head_file], "Head")
    parent = app.scene.AddNewNodeByClass("vtkMRMLTransformNode")
    parent.SetAndObserveTransformToParent(make_shift())
    volume.SetAndObserveTransformNodeID(parent.GetID())
    origin = volume.GetOrigin()

    points = slicer.util.arrayFromModelPoints(MandibleSexLogic().estimate(volume).model)

    expected = head_estimate.surface.vertices.mean(0) * LPS_TO_RAS + [30, -20, 100]
    assert points.mean(0) == pytest.approx(expected, abs=tolerance)
    assert volume.GetOrigin() == origin


def test_a_damaged_jaw_is_shown_as_plain_bone(app, view, head, mesh_estimate, tmp_path):
    x, y, z = head.TransformPhysicalPointToIndex(mesh_estimate.landmarks["condylion_left"].tolist())
    cut = sitk.Image(head)
    cut[x - 20 : x + 15, y - 15 : y + 15, z - 16 : z + 5] = 40
    sitk.WriteImage(cut, tmp_path / "cut.nrrd")
    result = MandibleSexLogic().estimate(app.load_volume([tmp_path / "cut.nrrd"], "Cut"))
    assert (result.record["method"], result.record["damaged"]) == ("osteometric", ["condyle_left"])
    assert (result.model.GetName(), result.model.GetDisplayNode().GetScalarVisibility()) == ("Cut surface", 0)
    assert view.render().std() > 10


def test_a_refusal_leaves_no_node_and_no_file(app, head, temporary, tmp_path):
    sitk.WriteImage(head[:, :, 190:], tmp_path / "vault.nrrd")
    volume = app.load_volume([tmp_path / "vault.nrrd"], "Vault")
    nodes = app.scene.GetNumberOfNodes()
    with pytest.raises(InputError, match="No mandible"):
        MandibleSexLogic().estimate(volume)
    assert app.scene.GetNumberOfNodes() == nodes
    assert list(temporary.iterdir()) == []


def test_a_crash_gives_its_cause(app, head_file, temporary, tmp_path):
    (tmp_path / "PythonSlicer").write_text("#!/bin/sh\necho \"No module named 'torch'\" >&2\nexit 1\n")
    with pytest.raises(WorkerError, match="No module named 'torch'"):
        MandibleSexLogic().estimate(app.load_volume([head_file], "Head"))
    assert list(temporary.iterdir()) == []


def test_stop_ends_the_interpreter_behind_the_launcher(app, head_file, temporary, tmp_path):
    pipe = tmp_path / "held open by the interpreter"
    os.mkfifo(pipe)
    (tmp_path / "PythonSlicer").write_text(f'#!/bin/sh\n(sleep 60; echo survived) > "{pipe}"\nexit $?\n')
    job = MandibleSexLogic().start(app.load_volume([head_file], "Head"))
    with pipe.open() as reader:
        job.stop()
        assert reader.read() == ""
    assert list(temporary.iterdir()) == []
