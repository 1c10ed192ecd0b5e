import ctypes.util
import os
import sys
import tempfile

import pytest

os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")


@pytest.fixture
def graphics():
    if not ctypes.util.find_library("EGL") and "CI" not in os.environ:
        pytest.skip("needs the graphics libraries that .ci/run lists")


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "Jerković" / "slučaj 1"
    folder.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def app(tmp_path, temporary, home, monkeypatch):
    """A fresh scene. The test fails on any VTK error, which would otherwise only be printed."""
    import vtk

    from Testing.standins.slicer_app import Application

    # Like Slicer's, this launcher stays the interpreter's parent.
    launcher = tmp_path / "PythonSlicer"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    messages = vtk.vtkStringOutputWindow()
    vtk.vtkOutputWindow.SetInstance(vtk.vtkStringOutputWindow())  # colour files are missing at start-up
    application = Application(tmp_path / "cache")
    vtk.vtkOutputWindow.SetInstance(messages)
    yield application
    assert messages.GetOutput() == ""


@pytest.fixture
def view(app, graphics):
    from Testing.standins.slicer_app import ThreeDView

    view = ThreeDView(app)
    yield view
    view.close()
