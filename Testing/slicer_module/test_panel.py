import csv
import importlib
import re
import shutil
import sys
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import slicer

from inference_core.formats.model_files import PRETRAINED
from inference_core.segmentation import auto3dseg_store
from MandibleSexLib import ROOT
from MandibleSexLib.scene.case import Case
from Testing.standins.auto3dseg import write_model_folder
from Testing.standins.skulls import skull
from Testing.standins.wheels import PACKAGE, write_wheel


@pytest.fixture
def entry(app, graphics, tmp_path, monkeypatch):
    from PySide6.QtCore import QCoreApplication, QSettings

    from Testing.standins import python_qt, scripted_module

    QCoreApplication.setOrganizationName("test")
    QSettings.setPath(QSettings.NativeFormat, QSettings.UserScope, str(tmp_path / "settings"))
    monkeypatch.setitem(sys.modules, "qt", python_qt.qt)
    monkeypatch.setitem(sys.modules, "slicer.ScriptedLoadableModule", scripted_module)
    monkeypatch.setattr(slicer.util, "mainWindow", lambda: None)
    slot_errors = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: slot_errors.append(error))
    yield importlib.import_module("MandibleSex")
    assert slot_errors == []
    assert python_qt.dead_connections == []


@pytest.fixture
def user(entry):
    from Testing.standins.user import User

    user = User()
    yield user
    user.leave()


@pytest.fixture
def open_module(entry, user, caplog):
    """Returns the panel's widgets. Opening it again is like starting Slicer again."""
    widgets = []

    def close():
        for widget in widgets:
            widget.cleanup()
            widget.panel.ui.inputSelector.setMRMLScene(None)
            widget.parent.close()
        widgets.clear()

    def open_module():
        close()
        widgets.append(widget := entry.MandibleSexWidget())
        widget.setup()
        widget.parent.resize(520, 400)
        widget.parent.show()
        widget.panel.ui.module = widget
        return widget.panel.ui

    yield open_module
    close()
    assert caplog.text == ""


def test_the_layout_sets_only_properties_that_exist(open_module):
    """QUiLoader takes a misspelt one for a new, dynamic one."""
    ui = open_module()
    names = {
        name.toStdString()
        for child in slicer.util.findChildren(ui.module.panel.widget)
        if child.isWidgetType()
        for name in child.dynamicPropertyNames()
    }
    assert {name for name in names if not name.startswith("_")} == set()
    assert not ui.estimateButton.enabled
    assert not ui.resultSection.visible


def test_from_an_empty_scene_to_a_saved_report(app, open_module, user, saved, tmp_path):
    ui = open_module()
    assert ui.segmenterSelector.currentData == "auto3dseg"
    user.run(ui, ui.demoButton)
    assert ui.inputSelector.currentNode().GetName() == "Synthetic head"

    stages = user.run(ui, ui.estimateButton, "Use the built-in")

    user.picture.save(str(tmp_path / "first-use.png"))
    assert any("Finding the mandible" in text for text in stages)
    assert "323 MB" in user.questions[0]
    assert not auto3dseg_store.model_folder().exists()
    assert ui.headlineLabel.text.startswith("Indeterminate")
    for expected in (
        "95% interval",
        "Typicality",
        "Consistency check",
        "builtin-2",
        "casework",
        "it is nobody",
    ):
        assert expected in ui.resultLabel.text
    assert ui.deviceLabel.text.startswith("Runs on: ")
    assert not ui.staleLabel.visible

    user.click(ui.confirmedCheckBox)
    ui.analystEdit.text = "A <b>name"
    user.click(ui.saveReportButton, saved / "izvješće")
    page = (saved / "izvješće.html").read_text(encoding="utf-8")
    assert "Confirmed by the analyst" in page and "A &lt;b&gt;name" in page
    user.choose(ui.coordinatesSelector, "RAS")
    user.click(ui.exportMeshButton, saved / "čeljust")
    assert b"SPACE=RAS" in (saved / "čeljust.stl").read_bytes()[:80]

    ui.analystEdit.text = ""
    ui = open_module()
    assert ui.segmenterSelector.currentData == "builtin"
    user.wait_until(lambda: ui.deviceLabel.text)
    user.photograph(ui.module.parent, tmp_path / "panel.png")
    app.scene.Clear()
    user.wait_until(lambda: not ui.resultSection.visible)
    assert ui.segmenterSelector.currentData == "builtin"


def test_corrections_mark_the_result_until_it_is_estimated_again(app, case, open_module, user, tmp_path):
    ui = open_module()
    box = slicer.util.findChild(ui.module.panel.widget, "chin_height")
    user.click(ui.confirmedCheckBox)
    user.click(box)
    assert "marked as damaged" in ui.staleLabel.text
    assert ui.staleLabel.visible and not ui.saveReportButton.enabled
    assert case.table.GetCellText(0, 0) == "Out of date"
    user.click(box)
    assert not ui.staleLabel.visible and case.table.GetCellText(0, 0) == "Estimate"

    app.erase(case.segmentation, case.segment_id, case.found_landmarks["coronion_left"], 2.5)
    user.wait_until(lambda: ui.staleLabel.visible)
    assert not ui.confirmedCheckBox.checked
    before = case.lines["bicondylar_breadth"].GetLineLengthWorld()
    case.landmarks.SetNthControlPointPositionWorld(0, np.add(case.found_landmarks["gnathion"], [0, 0, -1]))
    index = list(case.found_landmarks).index("condyle_lateral_left")
    case.landmarks.SetNthControlPointPositionWorld(
        index, np.add(case.found_landmarks["condyle_lateral_left"], [1, 0, 0])
    )
    assert case.lines["bicondylar_breadth"].GetLineLengthWorld() == pytest.approx(before - 1, abs=0.05)
    user.click(box)
    user.wait_until(lambda: "landmarks" in ui.staleLabel.text)
    user.photograph(ui.module.parent, tmp_path / "stale.png")

    stages = user.run(ui, ui.estimateButton)

    assert not any("Finding the mandible" in text for text in stages)
    assert not ui.staleLabel.visible
    for expected in ("mm³ removed", "gnathion by 1.0 mm", "excluded chin height"):
        assert expected in ui.resultLabel.text
    assert (box.text, box.checked, box.enabled) == ("damaged", True, True)
    user.click(ui.resetLandmarksButton)
    assert ui.staleLabel.visible and not ui.resetLandmarksButton.enabled

    ui.advancedSection.collapsed = False
    user.run(ui, ui.afreshButton, "Cancel")
    assert box.checked
    user.run(ui, ui.afreshButton, "Start again")
    assert not (box.checked or ui.staleLabel.visible or "removed" in ui.resultLabel.text)


def test_edit_opens_segment_editor_on_the_mandible(case, open_module, user, monkeypatch):
    editor = Mock(["setSegmentationNode", "setSourceVolumeNode", "setCurrentSegmentID"])
    monkeypatch.setattr(slicer.util, "selectModule", Mock())
    monkeypatch.setattr(slicer.util, "getModuleWidget", lambda _: SimpleNamespace(editor=editor))
    user.click(open_module().editSegmentButton)
    slicer.util.selectModule.assert_called_once_with("SegmentEditor")
    assert [call.args for call in editor.mock_calls] == [
        (case.segmentation,),
        (case.input,),
        (case.segment_id,),
    ]


def test_a_reopened_scene_has_its_case_looks_and_settings(app, case, open_module, user, jaw_file, saved):
    ui = open_module()
    user.choose(ui.coloursSelector, "Signed saliency: male or female")
    ui.opacitySlider.value, ui.priorSpinBox.value, ui.caseEdit.text = 40, 0.3, 'Ž "14" & 15'
    user.click(ui.linesCheckBox)
    looks = case.model.GetDisplayNode()
    assert (looks.GetActiveScalarName(), looks.GetOpacity()) == ("SignedSaliency", 0.4)
    assert not case.lines["chin_height"].GetDisplayVisibility()

    ui.inputSelector.setCurrentNode(app.load_model(jaw_file))
    assert not ui.resultSection.visible
    assert not looks.GetVisibility() and not case.landmarks.GetDisplayVisibility()
    assert ui.priorSpinBox.value == 0.5
    ui.inputSelector.setCurrentNode(case.segmentation)
    assert looks.GetVisibility()

    assert app.scene.WriteToMRB(str(saved / "slučaj.mrb"))
    app.scene.Clear()
    user.wait_until(lambda: not ui.resultSection.visible)
    app.load_model(jaw_file)
    assert app.scene.ReadFromMRB(str(saved / "slučaj.mrb"), False)
    (case,) = Case.all()
    user.wait_until(lambda: ui.inputSelector.currentNode() is case.input)
    assert (ui.opacitySlider.value, ui.priorSpinBox.value, ui.caseEdit.text) == (40, 0.3, 'Ž "14" & 15')
    assert ui.staleLabel.text == "This result is out of date. Changed: the settings. Press Estimate."
    assert case.model.GetDisplayVisibility()


def test_deleting_a_results_nodes_removes_its_hidden_report(app, case, open_module, user):
    ui = open_module()
    for node in (case.model, case.table, case.landmarks):
        app.scene.RemoveNode(node)
    user.wait_until(lambda: not ui.resultSection.visible)
    assert Case.all() == []


def test_the_views_turn_to_the_chosen_case_and_to_a_table(app, case, open_module, jaw_file):
    from MandibleSexLib.gui import application

    slices, composite = slicer.vtkMRMLSliceNode(), slicer.vtkMRMLSliceCompositeNode()
    slices.SetLayoutName("Red")
    app.scene.AddNode(slices)
    app.scene.AddNode(composite)
    layouts = Mock(["resetThreeDViews", "setLayout"], layout=slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    slicer.app.layoutManager, slicer.app.applicationLogic = lambda: layouts, lambda: app.logic
    ui = open_module()
    ui.inputSelector.setCurrentNode(app.load_model(jaw_file))
    ui.inputSelector.setCurrentNode(case.input)
    assert composite.GetBackgroundVolumeID() == case.input.GetID()
    low, high = case.model.GetPolyData().GetBounds()[4:]
    assert slices.GetSliceOffset() == pytest.approx((low + high) / 2)
    layouts.resetThreeDViews.assert_called_once()

    application.show_table(case.table)
    layouts.setLayout.assert_called_once_with(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpTableView)
    assert app.logic.GetSelectionNode().GetActiveTableID() == case.table.GetID()


def test_a_segment_that_cannot_be_found_is_chosen(app, case, open_module, user):
    segmentation = case.segmentation
    app.scene.RemoveNode(case.node)
    segmentation.GetSegmentation().AddEmptySegment("other", "Other")
    ui = open_module()
    ui.inputSelector.setCurrentNode(segmentation)
    assert ui.segmentSelector.currentText == "Mandible"
    assert not ui.segmenterSelector.visible
    mandible = segmentation.GetSegmentation().GetNthSegment(0)
    mandible.SetName("Bone <1>")
    mandible.SetTerminology("")
    user.wait_until(lambda: ui.segmentSelector.currentText == "Choose the mandible")
    user.run(ui, ui.estimateButton)
    assert ui.messageLabel.text == "Choose the segment that is the mandible. There are: Bone <1>, Other."
    user.choose(ui.segmentSelector, "Bone <1>")
    user.run(ui, ui.estimateButton)
    assert ui.resultSection.visible and not ui.messageLabel.visible


def test_a_zip_of_auto3dseg_is_kept_and_a_slow_run_is_asked_about(app, open_module, user, head_file, saved):
    weights = Path(shutil.make_archive(saved / "težine", "zip", write_model_folder(saved / "weights")))
    volume = app.load_volume([head_file], "Head <1>")
    ui = open_module()
    (saved / "wrong.zip").write_text("no zip")
    user.run(ui, ui.estimateButton, "Choose its zip", saved / "wrong.zip")
    assert "wrong.zip is not an Auto3DSeg model" in ui.messageLabel.text
    user.run(ui, ui.estimateButton, "Choose its zip", weights)
    assert "auto3dseg" in ui.resultLabel.text and "Head &lt;1&gt;" in ui.resultLabel.text
    if ui.deviceLabel.text == "Runs on: CPU":
        app.scene.RemoveNode(Case.of(volume).node)
        ui = open_module()
        user.click(ui.wholeHeadCheckBox)
        user.run(ui, ui.estimateButton, "Cancel")
        assert "over an hour" in user.questions[-1] and "323 MB" not in user.questions[-1]
        assert not ui.resultSection.visible


def test_the_download_starts_only_with_consent(app, open_module, user, launcher, head_file, saved):
    check = '{"version": "1", "device": "NVIDIA T4", "auto3dseg_installed": false, "problems": []}'
    launcher(f"""[ "$3" = check ] && echo '{check}' && exit; echo "$@" > "{saved}/arguments"; exit 3""")
    app.load_volume([head_file], "Head")
    ui = open_module()
    user.run(ui, ui.estimateButton, "Cancel")
    assert not (saved / "arguments").exists()
    assert ui.deviceLabel.text == "Runs on: NVIDIA T4" and "graphics card" not in user.questions[0]
    user.run(ui, ui.estimateButton, "Download (323 MB)")
    assert "--segmenter=auto3dseg --download" in (saved / "arguments").read_text()
    assert "code 3" in ui.messageLabel.text

    write_model_folder(auto3dseg_store.model_folder())
    user.run(ui, ui.estimateButton)
    assert len(user.questions) == 2


@pytest.mark.parametrize("interruption", ["stop", "close the scene", "delete the scan"])
def test_an_interrupted_run_leaves_nothing(
    app, open_module, user, launcher, head_file, temporary, interruption
):
    launcher()
    volume = app.load_volume([head_file], "Head")
    nodes = app.scene.GetNumberOfNodes()
    ui = open_module()
    user.choose(ui.segmenterSelector, "Built-in (quick, no download)")
    user.click(ui.estimateButton)
    user.wait_until(lambda: ui.progressBar.format == "Reading")
    assert not ui.inputSelector.enabled
    (scan,) = temporary.glob("*/input.raw")
    {
        "stop": lambda: user.click(ui.estimateButton),
        "close the scene": app.scene.Clear,
        "delete the scan": lambda: app.scene.RemoveNode(volume),
    }[interruption]()
    assert ui.estimateButton.text == "Estimate"
    assert not scan.parent.exists()
    assert app.scene.GetNumberOfNodes() <= nodes


def test_packages_install_only_with_consent(
    app, lacking_a_package, open_module, user, logic, jaw_file, saved
):
    app.load_model(jaw_file)
    ui = open_module()
    user.run(ui, ui.estimateButton, "Cancel")
    assert PACKAGE in user.questions[0]
    user.run(ui, ui.checkButton, "Cancel")
    assert ui.messageLabel.text == f"These packages are missing: {PACKAGE}>=1."
    user.run(ui, ui.estimateButton, "Download and install")
    assert "No matching distribution" in ui.messageLabel.text and "folder of wheels" in ui.messageLabel.text
    assert logic.missing_packages()

    user.run(ui, ui.estimateButton, "From a folder", write_wheel(saved / "wheels"))

    assert logic.missing_packages() == []
    assert ui.resultSection.visible
    user.run(ui, ui.checkButton)
    assert "is ready" in ui.messageLabel.text and "Device: " in ui.messageLabel.text


def test_another_model_file(app, open_module, user, jaw_file, saved):
    app.load_model(jaw_file)
    own = shutil.copy(Path(__file__).parent.parent / "fixtures" / "model-format-1.safetensors", saved)
    ui = open_module()
    ui.advancedSection.collapsed = False
    user.click(ui.modelButton, PRETRAINED / "template.safetensors")
    user.run(ui, ui.estimateButton)
    assert "template.safetensors" in ui.messageLabel.text
    user.click(ui.modelButton, own)
    user.run(ui, ui.estimateButton)
    assert "pointnet-1" in ui.resultLabel.text
    user.click(ui.shippedModelButton)
    assert ui.staleLabel.visible


def test_a_folder_runs_into_a_table(app, open_module, user, jaw_file, mesh_estimate, saved):
    (saved / "broken.stl").write_text("no mesh")
    (out := saved / "rezultati").mkdir()
    ui = open_module()
    user.choose(ui.segmenterSelector, "Built-in (quick, no download)")

    ui.priorSpinBox.value = 0.9

    stages = user.run(ui, ui.folderButton, saved, out, "Use the defaults")

    assert "prior of female 0.9" in user.questions[-1]
    assert any(text.startswith("2 of 2: ") for text in stages)
    table = app.scene.GetFirstNodeByClass("vtkMRMLTableNode")
    assert [table.GetCellText(row, 1) for row in range(table.GetNumberOfRows())] == ["refused", "estimated"]
    assert float(table.GetCellText(1, 3)) == pytest.approx(mesh_estimate.p_female, abs=0.01)
    assert "damaged" in table.GetCellText(0, table.GetColumnIndex("reason"))
    with (out / "results.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 2


def test_the_documented_script_runs(app, entry, launcher, head_file, saved, monkeypatch):
    launcher()
    (script,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "slicer.md").read_text("utf-8"), re.DOTALL
    )
    monkeypatch.chdir(saved)
    monkeypatch.setattr(sys, "argv", ["estimate.py", str(head_file), "izvješće.html"])
    monkeypatch.setattr(slicer.util, "loadVolume", lambda path: app.load_volume([path], "Head"))
    monkeypatch.setattr(slicer.util, "exit", Mock())
    exec(script, {})
    assert "Indeterminate" in (saved / "izvješće.html").read_text(encoding="utf-8")
    slicer.util.exit.assert_called_once_with(0)


def test_the_self_test_passes(entry):
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(entry.MandibleSexTest)
    assert suite.countTestCases() == 1
    suite.debug()


def test_the_demo_is_offered_as_sample_data(entry, open_module, user, monkeypatch):
    register, module = Mock(), open_module().module
    sample_data = SimpleNamespace(SampleDataLogic=SimpleNamespace(registerCustomSampleDataSource=register))
    monkeypatch.setitem(sys.modules, "SampleData", sample_data)
    monkeypatch.setattr(slicer.util, "selectModule", Mock())
    monkeypatch.setattr(slicer.util, "getModuleWidget", lambda _: module)
    slicer.modules.sampledata, slicer.app.connect = object(), lambda _signal, slot: slot()

    entry.MandibleSex(SimpleNamespace())
    register.call_args.kwargs["customDownloader"](object())

    user.wait_until(lambda: module.panel.node)
    assert slicer.util.arrayFromVolume(module.panel.node).max() > 1000


def test_cranial_landmarks_from_the_template_to_a_report(app, open_module, user, saved, tmp_path):
    ui = open_module()
    user.click(ui.templateButton)
    node = ui.inputSelector.currentNode()
    assert app.logic.GetSelectionNode().GetActivePlaceNodeID() == node.GetID()
    assert app.logic.GetInteractionNode().GetPlaceModePersistence()
    assert ui.placingLabel.text.startswith("0 of 47 placed. Next is g. Glabella")
    user.run(ui, ui.estimateButton)
    assert "landmarks have been placed" in ui.messageLabel.text

    user.click(ui.skipButton)
    for index, point in list(enumerate(skull().values()))[1:-1]:
        node.SetNthControlPointPositionWorld(index, *point)
    user.wait_until(lambda: ui.placingLabel.text.startswith("45 of 47 placed. Next is orb_u_r"))
    user.run(ui, ui.estimateButton)

    user.photograph(ui.module.parent, tmp_path / "cranium.png")
    assert ("(ZYB)" in ui.resultLabel.text, "(GOL)" in ui.resultLabel.text) == (True, False)
    assert not (ui.reviewSection.visible or ui.exportMeshButton.visible)
    user.click(ui.saveReportButton, saved / "report.html")
    assert "from the cranium" in (saved / "report.html").read_text("utf-8")
    node.SetNthControlPointPositionWorld(6, *skull()["zy_l"] + 1)
    user.wait_until(lambda: ui.staleLabel.visible)
