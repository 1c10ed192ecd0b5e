"""Install, with the user's consent, the packages that the child process needs."""

import importlib.util

import slicer.packaging
import slicer.util

from MandibleSexLib import ROOT


def install_dependencies() -> bool:
    """True once everything is installed, False if the user declines."""
    missing = {
        requirement.name: requirement
        for requirement in slicer.packaging.load_pyproject_dependencies(ROOT / "pyproject.toml")
        # Slicer's SimpleITK is its own build, which pip must never replace.
        if requirement.name != "SimpleITK" and not slicer.packaging.pip_check(requirement)
    }
    if not missing:
        return True
    question = (
        f"Mandible Sex needs these Python packages: {', '.join(missing)}.\n\n"
        "Download them and install them into Slicer? This can take several minutes and gigabytes."
    )
    if not slicer.util.confirmOkCancelDisplay(question):
        return False
    if "torch" in missing and importlib.util.find_spec("PyTorchUtils"):
        import PyTorchUtils  # chooses the build that fits the graphics driver

        PyTorchUtils.PyTorchUtilsLogic().installTorch(torchVersionRequirement=str(missing["torch"].specifier))
    slicer.packaging.pip_ensure(
        list(missing.values()), prompt_install=False, skip_in_testing=False, requester="Mandible Sex"
    )
    return True
