from pathlib import Path

import numpy as np
import pytest
import slicer
import vtk

from inference_core import InputError
from inference_core.formats.meshes import read_mesh
from MandibleSexLib.planning import plan
from MandibleSexLib.scene.case import Case, Labels
from MandibleSexLib.settings import Settings


def drag(case, name, shift):
    index = list(case.found_landmarks).index(name)
    case.landmarks.SetNthControlPointPositionWorld(index, np.add(case.found_landmarks[name], shift))


def report_of(case, folder):
    case.save_report(folder / "izvješće.html")
    return (folder / "izvješće.html").read_text(encoding="utf-8")


def test_an_edited_segment_is_estimated_without_segmenting_again(app, logic, case, saved):
    first, nodes, stages = case.record, app.scene.GetNumberOfNodes(), []
    case.confirmed = True
    assert "Confirmed by the analyst" in report_of(case, saved)

    app.erase(case.segmentation, case.segment_id, case.found_landmarks["condyle_lateral_left"], 4)

    assert (case.changes(), case.confirmed) == (["the segment"], False)
    with pytest.raises(InputError, match="out of date"):
        case.save_report(saved / "stale.html")
    assert logic.estimate(case.input, progress=lambda stage, _: stages.append(stage)) == case
    assert "Finding the mandible" not in stages
    assert case.changes() == []
    assert app.scene.GetNumberOfNodes() == nodes
    narrowing = (
        first["measurements"]["bicondylar_breadth"] - case.record["measurements"]["bicondylar_breadth"]
    )
    assert 0.5 < narrowing < 4
    assert (case.record["segmenter"], case.record["input_sha256"]) == ("builtin-2", first["input_sha256"])
    case.labels = Labels("2027/<14>", "Ž. Analyst")
    page = report_of(case, saved)
    for expected in (
        "mm³ removed",
        "corrected by the analyst",
        "Not confirmed",
        "2027/&lt;14&gt;",
        "Ž. Analyst",
    ):
        assert expected in page
    assert "Synthetic head" not in page


def test_a_dragged_landmark_changes_its_measurement_and_survives_saving(app, logic, case, saved):
    first = case.record
    drag(case, "gonion_lateral_left", [-2, 0, 0])
    assert case.changes() == ["the landmarks"]

    logic.estimate(case.input)
    app.reopen(saved / "moved.mrb")

    (case,) = Case.all()
    assert case.changes() == []
    widened = first["measurements"]["bigonial_breadth"] + 2
    assert case.record["measurements"]["bigonial_breadth"] == pytest.approx(widened, abs=0.11)
    assert case.lines["bigonial_breadth"].GetLineLengthWorld() == pytest.approx(widened, abs=0.11)
    assert case.record["p_female"] == first["p_female"]
    assert case.record["discriminant"]["p_female"] < first["discriminant"]["p_female"]
    assert "left gonion lateral by 2.0 mm" in report_of(case, saved)
    assert plan(case.input, case.settings).landmarks.keys() == {"gonion_lateral_left"}
    case.reset_landmarks()
    assert (case.changes(), case.moved_landmarks) == (["the landmarks"], {})


def test_a_refused_correction_keeps_the_result_and_the_correction(logic, case):
    first = case.record
    drag(case, "gnathion", [0, 30, 0])
    with pytest.raises(InputError, match="gnathion was placed"):
        logic.estimate(case.input)
    assert (case.record, list(case.moved_landmarks)) == (first, ["gnathion"])


def test_a_result_outlives_its_scan_and_its_deleted_nodes_come_back(app, logic, case):
    first = case.record
    for node in (case.input, case.model, case.landmarks, case.table, case.lines["chin_height"]):
        app.scene.RemoveNode(node)
    assert case.changes() == []
    logic.estimate(case.segmentation)
    assert (case.record["p_female"], case.record["input"]) == (first["p_female"], "Synthetic head")
    assert case.model and case.table and case.landmarks and case.lines["chin_height"]


def test_a_scene_of_format_1_opens_whole(app, logic, saved):
    """The demo, edited and confirmed, without its CT and surface."""
    assert app.scene.ReadFromMRB(str(Path(__file__).parent.parent / "fixtures" / "case-format-1.mrb"), False)
    (case,) = Case.all()
    edits = {"added_mm3": 0, "removed_mm3": 19, "moved_landmarks": {"gnathion": pytest.approx(1.5, abs=0.3)}}
    assert (case.record["p_female"], case.record["edits"]) == (0.2823, edits)
    assert (case.settings.prior_female, case.settings.exclude, case.display.opacity) == (
        0.4,
        ("chin_height",),
        0.8,
    )
    assert (case.changes(), case.confirmed) == ([], True)
    assert "19 mm³ removed" in report_of(case, saved)
    assert logic.estimate(case.segmentation).record["edits"] == edits


def test_what_segments_again(app, case):
    def segments(settings=case.settings, afresh=False):
        return plan(case.model, settings, afresh).segments_a_ct

    assert not segments()
    assert not segments(Settings(prior_female=0.3, exclude=["CDL"]))
    assert segments(afresh=True)
    assert segments(Settings(segmenter="auto3dseg"))
    drag(case, "gnathion", [0, 1, 0])
    shift = vtk.vtkTransform()
    shift.Translate(0, 0, 5)
    app.put_under(case.input, shift)
    assert "the input" in case.changes()
    assert segments()
    assert plan(case.input, case.settings).landmarks == {}


def test_starting_again_keeps_the_edited_segmentation(app, logic, case):
    edited, first = case.segmentation, case.record
    app.erase(edited, case.segment_id, case.found_landmarks["gnathion"], 4)
    drag(case, "gnathion", [0, 1, 0])
    app.put_under(case.model, vtk.vtkTransform())
    logic.estimate(case.input, afresh=True)
    assert case.record == first
    assert case.model.GetParentTransformNode() is None
    assert (case.changes(), case.moved_landmarks) == ([], {})
    assert edited.GetScene() and Case.of(edited) is None
    assert not edited.GetDisplayNode().GetVisibility()


@pytest.mark.parametrize("coordinates", ["LPS", "RAS"])
@pytest.mark.parametrize("suffix", [".stl", ".ply", ".vtp", ".vtk"])
def test_an_exported_mesh_names_its_coordinate_system(app, case, saved, suffix, coordinates):
    case.export_mesh(path := saved / f"čeljust{suffix}", coordinates)
    model, expected = app.load_model(path), case.model.GetPolyData().GetBounds()
    assert (
        model.GetStorageNode().GetCoordinateSystemTypeAsString(model.GetStorageNode().GetCoordinateSystem())
        == coordinates
    )
    assert model.GetPolyData().GetBounds() == pytest.approx(expected, abs=1e-3)
    if suffix in (".vtp", ".vtk"):
        assert slicer.util.arrayFromModelPointData(model, "SignedSaliency").min() < 0
    else:
        in_ras = np.sort(read_mesh(path).bounds * [-1, -1, 1], 0)
        assert in_ras.T.ravel() == pytest.approx(expected, abs=1e-3)
