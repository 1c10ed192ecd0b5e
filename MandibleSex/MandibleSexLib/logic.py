"""Everything that the module does, as blocking calls that need no window."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import slicer

from inference_core.progress import Progress, silent
from inference_core.report.presentation import describe_installation
from MandibleSexLib import dependencies
from MandibleSexLib.estimation import SYNTHETIC_ATTRIBUTE, estimating
from MandibleSexLib.planning import plan
from MandibleSexLib.scene.case import Case
from MandibleSexLib.scene.files import read_into
from MandibleSexLib.scene.point_lists import add_cranial_template
from MandibleSexLib.scene.tables import show_records
from MandibleSexLib.settings import Settings, absolute
from MandibleSexLib.steps import Steps, finish
from MandibleSexLib.worker import WorkerError, workspace

DEMO_VOLUME = "Synthetic head"


class MandibleSexLogic:
    def missing_packages(self) -> list[str]:
        return [str(needed) for needed in dependencies.missing_packages()]

    def install(self, wheels: str | Path | None = None, *, progress: Progress = silent) -> None:
        """Install what is missing, without asking: from the folder `wheels`, or else from the internet."""
        finish(dependencies.installing(absolute(wheels) if wheels else None), progress)

    def check_installation(self) -> list[str]:
        """In sentences."""
        if missing := dependencies.missing_packages():
            return [dependencies.describe_missing(missing)]
        return describe_installation(finish(dependencies.checking()))

    def estimate(
        self,
        node: slicer.vtkMRMLDisplayableNode,
        *,
        afresh: bool = False,
        download: bool = False,
        progress: Progress = silent,
        **settings: Any,
    ) -> Case:
        """From a CT, a segmentation, a model or a point list. Raises `InputError` on a refusal.

        `settings` are the fields of `Settings`. A node with a result keeps its settings and corrections.
        """
        self._require_packages()
        earlier = Case.of(node)
        planned = plan(node, replace(earlier.settings if earlier else Settings(), **settings), afresh)
        return finish(estimating(planned, download), progress)

    def estimate_folder(
        self,
        folder: str | Path,
        out: str | Path,
        *,
        download: bool = False,
        progress: Progress = silent,
        **settings: Any,
    ) -> slicer.vtkMRMLTableNode:
        """A row for each specimen. `out` gets `results.csv` and each one's files."""
        self._require_packages()
        steps = estimating_folder(absolute(folder), absolute(out), Settings(**settings), download)
        return finish(steps, progress)

    def add_cranial_template(self) -> slicer.vtkMRMLMarkupsFiducialNode:
        """A point list of the cranium's landmarks, named and not yet placed."""
        return add_cranial_template()

    def load_demo(self) -> slicer.vtkMRMLScalarVolumeNode:
        self._require_packages()
        return finish(loading_demo())

    def _require_packages(self) -> None:
        if missing := dependencies.missing_packages():
            raise WorkerError(f"{dependencies.describe_missing(missing)} Call install() first.")


def estimating_folder(
    folder: Path, out: Path, settings: Settings, download: bool
) -> Steps[slicer.vtkMRMLTableNode]:
    options = [*settings.estimate_options(), *settings.segmenter_options(download)]
    with workspace() as work:
        records = yield from work.command("estimate", "--each", folder, *options, "--out", out)
    name = slicer.mrmlScene.GenerateUniqueName(f"{folder.name} sex estimates")
    table: slicer.vtkMRMLTableNode = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode", name)
    show_records(table, records)
    return table


def loading_demo() -> Steps[slicer.vtkMRMLScalarVolumeNode]:
    volume = slicer.vtkMRMLScalarVolumeNode()
    with workspace() as work:
        yield from work.command("demo", "--ct-only", "--out", work.folder)
        read_into(volume, slicer.vtkMRMLVolumeArchetypeStorageNode(), work.folder / "synthetic-head.nrrd")
    volume.SetName(slicer.mrmlScene.GenerateUniqueName(DEMO_VOLUME))
    volume.SetAttribute(SYNTHETIC_ATTRIBUTE, "1")
    slicer.mrmlScene.AddNode(volume)
    volume.CreateDefaultDisplayNodes()
    return volume
