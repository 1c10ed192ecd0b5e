import ctypes.util
import os
import subprocess
import sys
import tempfile
from functools import partial

import pytest

from MandibleSexLib import ROOT
from Testing.standins import warm_python
from Testing.standins.launcher import warm_command, write_launcher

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
def saved(tmp_path):
    """Where the user saves things."""
    folder = tmp_path / "Jerković" / "slučaj 2"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """Call it with a shell command to replace what runs a module."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    write_launcher(tmp_path)
    return partial(write_launcher, tmp_path)


@pytest.fixture(scope="session")
def warm_server(tmp_path_factory):
    address = tmp_path_factory.mktemp("warm") / "socket"
    command, pipe = [sys.executable, "-u", "-m", warm_python.__name__, "serve", address], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe) as server:
        assert server.stdout.readline()
        yield address


@pytest.fixture
def app(tmp_path, temporary, launcher, font_cache, home, warm_server):
    """A fresh scene. The test fails on any VTK error, which would only be printed, or a file left behind.

    Its commands start warm. After `launcher()` each is a new process, as in Slicer.
    """
    import vtk

    from Testing.standins.slicer_app import Application

    launcher(warm_command(warm_server))
    messages = vtk.vtkStringOutputWindow()
    vtk.vtkOutputWindow.SetInstance(vtk.vtkStringOutputWindow())  # colour files are missing at start-up
    application = Application(tmp_path / "cache")
    vtk.vtkOutputWindow.SetInstance(messages)
    yield application
    application.scene.Clear()
    assert messages.GetOutput() == ""
    assert list(temporary.iterdir()) == []


@pytest.fixture
def font_cache(tmp_path_factory, monkeypatch):
    """Each test has an empty home, where matplotlib would list the fonts anew."""
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path_factory.getbasetemp() / "matplotlib"))


@pytest.fixture
def logic(app):
    from MandibleSexLib.logic import MandibleSexLogic

    return MandibleSexLogic()


@pytest.fixture
def view(app, graphics):
    from Testing.standins.slicer_app import ThreeDView

    view = ThreeDView(app)
    yield view
    view.close()


@pytest.fixture
def jaw_file(mean_jaw, saved):
    header = b"SPACE=LPS".ljust(80)  # without it, Slicer warns
    (saved / "čeljust.stl").write_bytes(header + mean_jaw.export(file_type="stl")[80:])
    return saved / "čeljust.stl"


@pytest.fixture
def case(app, logic, head_file, tmp_path_factory):
    """The synthetic head's result, in a reopened scene. It is estimated once."""
    from MandibleSexLib.scene.case import Case

    scene = tmp_path_factory.getbasetemp() / "estimated head.mrb"
    if scene.exists():
        assert app.scene.ReadFromMRB(str(scene), False)
    else:
        logic.estimate(app.load_volume([head_file], "Synthetic head"))
        app.reopen(scene)
    (case,) = Case.all()
    return case


@pytest.fixture
def lacking_a_package(tmp_path, monkeypatch):
    """Real pip, with no index, installs into a folder of the test's."""
    from packaging.requirements import Requirement

    from MandibleSexLib import dependencies
    from Testing.standins.wheels import PACKAGE

    needed = [*dependencies.requirements(), Requirement(f"{PACKAGE}>=1")]
    monkeypatch.setattr(dependencies, "requirements", lambda: needed)
    (tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PIP_TARGET", str(tmp_path / "site"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
