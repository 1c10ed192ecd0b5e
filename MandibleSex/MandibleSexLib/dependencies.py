"""The packages that the child process needs."""

import importlib
import importlib.metadata
import importlib.util
import logging
import tomllib
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from MandibleSexLib import ROOT
from MandibleSexLib.steps import Steps
from MandibleSexLib.worker import WorkerError, workspace

NO_INTERNET = "Without the internet, install from a folder of wheels."


def requirements() -> list[Requirement]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    # Slicer's own SimpleITK must never be replaced.
    return [needed for needed in map(Requirement, project["dependencies"]) if needed.name != "SimpleITK"]


def missing_packages() -> list[Requirement]:
    importlib.invalidate_caches()
    return [needed for needed in requirements() if not _is_installed(needed)]


def describe_missing(missing: list[Requirement]) -> str:
    return f"These packages are missing: {', '.join(map(str, missing))}."


def installing(wheels: Path | None) -> Steps[None]:
    """From the folder `wheels` alone, or else from the internet."""
    torch = next((needed for needed in missing_packages() if needed.name == "torch"), None)
    if torch and not wheels and importlib.util.find_spec("PyTorchUtils"):
        yield "Installing PyTorch", 0
        _install_torch_for_the_driver(torch)
    if not (missing := missing_packages()):
        return
    source = ["--no-index", "--find-links", str(wheels)] if wheels else []
    # Slicer's `pip_install` runs the same, but cannot be stopped.
    pip = ["pip", "install", "--disable-pip-version-check", "--prefer-binary", *source, *map(str, missing)]
    with workspace() as work:
        ended = yield from work.run(pip, _read_pip_progress)
    if ended.code:
        advice = f"The folder {wheels} must hold it, for this Slicer's Python." if wheels else NO_INTERNET
        is_not_found = "No matching distribution" in ended.log
        raise WorkerError(f"The installation failed. {ended.cause()}{f'. {advice}' if is_not_found else ''}")


def checking() -> Steps[dict[str, Any]]:
    """The record of `mandiblesex check`, which needs the packages."""
    with workspace() as work:
        (found,) = yield from work.command("check")
    return found


def _is_installed(needed: Requirement) -> bool:
    try:
        return needed.specifier.contains(importlib.metadata.version(needed.name), prereleases=True)
    except importlib.metadata.PackageNotFoundError:
        return False


def _install_torch_for_the_driver(torch: Requirement) -> None:
    import PyTorchUtils

    try:
        PyTorchUtils.PyTorchUtilsLogic().installTorch(torchVersionRequirement=str(torch.specifier))
    except Exception:  # it needs GitHub, and lags behind new releases of torch
        logging.exception("The PyTorch extension could not install torch, so pip's own build is used.")


def _read_pip_progress(line: str) -> tuple[str, float] | None:
    words = line.split()
    if words[:2] == ["Installing", "collected"]:
        return "Installing the packages", 0
    if len(words) > 1 and words[0] in ("Downloading", "Processing"):
        return f"{words[0]} {Path(words[1]).name.partition('-')[0]}", 0
    return None
