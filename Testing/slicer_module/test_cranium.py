import pytest
import slicer
import vtk

import inference_core
from inference_core import InputError
from inference_core.craniometry import LANDMARKS
from MandibleSexLib.scene.case import Case
from Testing.standins.skulls import skull

WITHOUT_ZYGION = {name: point for name, point in skull().items() if name != "zy_l"}


def put(node, points):
    for name, point in points.items():
        node.SetNthControlPointPositionWorld(LANDMARKS.index(name), *point)
    return node


def test_a_template_gives_the_librarys_result_in_world_coordinates(app, logic, saved):
    node = put(logic.add_cranial_template(), {name: point / 2 for name, point in WITHOUT_ZYGION.items()})
    (twice := vtk.vtkTransform()).Scale(2, 2, 2)
    app.put_under(node, twice)

    case = logic.estimate(node)

    expected = inference_core.estimate(WITHOUT_ZYGION).record("")
    assert (case.record["p_female"], case.record["bone"]) == (expected["p_female"], "cranium")
    assert case.record["measurements"] == expected["measurements"]
    app.reopen(saved / "scene.mrb")
    (case,) = Case.all()
    case.save_report(saved / "report.html")
    assert "from the cranium" in (saved / "report.html").read_text("utf-8")
    put(case.input, {"zy_l": skull()["zy_l"]})
    with pytest.raises(InputError, match="out of date"):
        case.save_report(saved / "report.html")


@pytest.mark.parametrize("suffix", [".mrk.json", ".fcsv", ".csv"])
def test_what_slicer_saves_is_read_without_its_unplaced_points(app, logic, saved, suffix):
    node = put(logic.add_cranial_template(), {name: p for name, p in WITHOUT_ZYGION.items() if name != "b"})
    put(node, {"zy_l": [1, 2, 3]}).SetNthControlPointPositionMissing(LANDMARKS.index("zy_l"))
    path = str(saved / f"skull{suffix}")
    if suffix == ".csv":
        assert slicer.modules.markups.logic().ExportControlPointsToCSV(node, path)
    else:
        kind = "Json" if suffix == ".mrk.json" else "Fiducial"
        (storage := app.scene.AddNewNodeByClass(f"vtkMRMLMarkups{kind}StorageNode")).SetFileName(path)
        vtk.vtkObject.GlobalWarningDisplayOff()  # Slicer deprecates .fcsv
        is_written = storage.WriteData(node)
        vtk.vtkObject.GlobalWarningDisplayOn()
        assert is_written
    measured = inference_core.measure(path)
    assert (set(LANDMARKS) - measured.landmarks.keys(), measured.warnings) == ({"zy_l", "b"}, ())


def test_a_jaws_own_landmarks_stand_for_its_case(case):
    assert Case.of(case.landmarks) == case
