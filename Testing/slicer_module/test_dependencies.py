import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from packaging.requirements import Requirement

from MandibleSexLib import dependencies
from MandibleSexLib.worker import WorkerError
from Testing.standins.wheels import PACKAGE, write_wheel


def test_slicers_own_simpleitk_and_vtk_are_never_installed():
    names = {needed.name.lower() for needed in dependencies.requirements()}
    assert {"torch", "monai"} <= names
    assert not names & {"simpleitk", "vtk"}


def test_nothing_installs_until_it_is_asked_for(app, logic, lacking_a_package, jaw_file, saved):
    with pytest.raises(WorkerError, match=rf"missing: {PACKAGE}>=1\. Call install"):
        logic.estimate(app.load_model(jaw_file))
    assert PACKAGE in logic.check_installation()[0]
    with pytest.raises(
        WorkerError, match=f"No matching distribution found for {PACKAGE}.*slučaj 2 must hold"
    ):
        logic.install(saved)
    logic.install(write_wheel(saved))
    assert logic.missing_packages() == []


def test_a_package_that_is_there_but_broken_is_named(logic, launcher, saved, monkeypatch):
    launcher()
    (saved / "monai.py").write_text("raise OSError('libgomp is missing')")
    monkeypatch.setenv("PYTHONPATH", str(saved))
    assert logic.check_installation()[:2] == ["MandibleSex 0.1.0 cannot run.", "OSError: libgomp is missing"]


def test_pip_takes_over_when_the_pytorch_extension_fails(logic, launcher, monkeypatch, saved):
    install_torch = Mock(side_effect=RuntimeError("GitHub cannot be reached"))
    extension = SimpleNamespace(
        __spec__=ModuleSpec("PyTorchUtils", None),
        PyTorchUtilsLogic=lambda: SimpleNamespace(installTorch=install_torch),
    )
    monkeypatch.setitem(sys.modules, "PyTorchUtils", extension)
    monkeypatch.setattr(dependencies, "requirements", lambda: [Requirement("torch>=99")])
    launcher(f'echo "$@" > "{saved}/arguments"')
    logic.install()
    install_torch.assert_called_once_with(torchVersionRequirement=">=99")
    assert (saved / "arguments").read_text().split()[-1] == "torch>=99"
    logic.install(saved)
    install_torch.assert_called_once()
