import importlib
import sys
import time
import tomllib
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import slicer
from packaging.requirements import Requirement

from inference_core.segmentation import auto3dseg_store
from Testing.standins.auto3dseg import write_model_folder


@pytest.fixture
def packaging(monkeypatch):
    def load(path):
        return [Requirement(line) for line in tomllib.loads(path.read_text())["project"]["dependencies"]]

    module = SimpleNamespace(load_pyproject_dependencies=load, pip_check=lambda _: True, pip_ensure=Mock())
    monkeypatch.setitem(sys.modules, "slicer.packaging", module)
    monkeypatch.setattr(slicer, "packaging", module, raising=False)
    return module


@pytest.fixture
def open_module(app, graphics, packaging, monkeypatch):
    from Testing.standins import python_qt

    monkeypatch.setitem(sys.modules, "qt", python_qt.qt)
    monkeypatch.setitem(sys.modules, "slicer.ScriptedLoadableModule", python_qt)
    monkeypatch.setattr(slicer.util, "confirmYesNoDisplay", Mock(return_value=False))
    slot_errors, widgets = [], []
    monkeypatch.setattr(sys, "excepthook", lambda *error: slot_errors.append(error))

    def open_module():
        entry = importlib.import_module("MandibleSex")
        entry.MandibleSex(SimpleNamespace())
        widget = entry.MandibleSexWidget()
        widget.setup()
        widget.parent.resize(560, 680)
        widget.parent.show()
        widgets.append(widget)
        return widget

    yield open_module
    for widget in widgets:
        widget.cleanup()
    assert slot_errors == []


def wait_for_the_run(ui):
    """Returns the texts that the progress bar showed."""
    from Testing.standins.python_qt import application

    shown = set()
    while ui.estimateButton.text == "Stop":
        shown.add(ui.progressBar.format)
        application.processEvents()
        time.sleep(0.02)
    application.processEvents()
    return shown


def test_estimate_needs_a_volume(open_module):
    assert not open_module().panel.ui.estimateButton.enabled


def test_declining_the_download_runs_the_builtin_segmenter(app, open_module, head_file, home, tmp_path):
    app.load_volume([head_file], "Synthetic head <demo>")
    app.load_volume([head_file], "Another")
    widget = open_module()
    ui = widget.panel.ui
    assert ui.segmenterSelector.currentData == "auto3dseg"

    ui.estimateButton.click()
    assert not ui.volumeSelector.enabled
    assert any("Finding the mandible" in text for text in wait_for_the_run(ui))

    assert "323 MB" in slicer.util.confirmYesNoDisplay.call_args.args[0]
    assert not auto3dseg_store.model_folder().exists()
    for expected in ("P(female)", "builtin-2", "not validated for casework", "&lt;demo&gt;"):
        assert expected in ui.resultLabel.text
    assert ui.volumeSelector.enabled
    assert app.scene.GetNumberOfNodesByClass("vtkMRMLModelNode") == 1
    widget.parent.grab().save(str(tmp_path / "panel.png"))
    ui.volumeSelector.currentIndex = 1
    assert "P(female)" not in ui.resultLabel.text


def test_installed_auto3dseg_weights_are_used_without_a_question(app, open_module, head_file):
    write_model_folder(auto3dseg_store.model_folder())
    app.load_volume([head_file], "Head")
    ui = open_module().panel.ui
    ui.estimateButton.click()
    wait_for_the_run(ui)
    assert "auto3dseg" in ui.resultLabel.text
    slicer.util.confirmYesNoDisplay.assert_not_called()


@pytest.mark.parametrize("interruption", ["stop", "close scene"])
def test_an_interrupted_run_leaves_nothing(app, open_module, head_file, temporary, interruption):
    app.load_volume([head_file], "Head")
    ui = open_module().panel.ui
    ui.estimateButton.click()
    assert len(list(temporary.glob("*/scan.nrrd"))) == 1
    ui.estimateButton.click() if interruption == "stop" else app.scene.Clear()
    assert ui.estimateButton.text == "Estimate"
    assert list(temporary.iterdir()) == []
    assert app.scene.GetNumberOfNodesByClass("vtkMRMLModelNode") == 0


@pytest.mark.parametrize("consent", [False, True])
def test_packages_install_only_with_consent_and_never_simpleitk(
    app, open_module, packaging, head_file, monkeypatch, consent
):
    packaging.pip_check = lambda requirement: requirement.name not in ("monai", "SimpleITK")
    monkeypatch.setattr(slicer.util, "confirmOkCancelDisplay", lambda _: consent)
    app.load_volume([head_file], "Head")
    ui = open_module().panel.ui
    ui.estimateButton.click()
    installed = [
        requirement.name for call in packaging.pip_ensure.call_args_list for requirement in call.args[0]
    ]
    assert installed == (["monai"] if consent else [])
    assert ui.estimateButton.text == ("Stop" if consent else "Estimate")
