"""An estimate for a volume in the scene, with or without a panel."""

import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import slicer

from inference_core import InputError
from MandibleSexLib.scene import Result, add_result, export_volume
from MandibleSexLib.worker import Worker

POLL_SECONDS = 0.1


class Job:
    """One run. It holds a copy of the scan in a private folder until `finish` or `stop`."""

    def __init__(self, python: str, volume: slicer.vtkMRMLScalarVolumeNode, options: Sequence[str]) -> None:
        self._name = volume.GetName()
        self._temporary = tempfile.TemporaryDirectory(prefix="mandiblesex-")
        folder = Path(self._temporary.name)
        try:
            export_volume(volume, folder / "scan.nrrd")
            arguments = ["estimate", str(folder / "scan.nrrd"), "--json", "--out", str(folder / "out")]
            self.worker = Worker(python, [*arguments, *options], folder)
        except BaseException:
            self._temporary.cleanup()
            raise

    def finish(self) -> Result:
        """Add the ended run's result to the scene. Raises `InputError` on a refusal."""
        with self._temporary:
            record = self.worker.record() | {"input": self._name}
            if record["status"] == "refused":
                raise InputError(record["reason"])
            folder = Path(record.pop("folder"))
            return add_result(record, folder)

    def stop(self) -> None:
        self.worker.kill()
        self._temporary.cleanup()


class MandibleSexLogic:
    def start(
        self, volume: slicer.vtkMRMLScalarVolumeNode, segmenter: str = "builtin", download: bool = False
    ) -> Job:
        python = shutil.which("PythonSlicer")
        if python is None:
            raise OSError("Slicer's PythonSlicer program was not found.")
        return Job(python, volume, ["--segmenter", segmenter, *(["--download"] if download else [])])

    def estimate(
        self, volume: slicer.vtkMRMLScalarVolumeNode, segmenter: str = "builtin", download: bool = False
    ) -> Result:
        """Block until the result is in the scene."""
        job = self.start(volume, segmenter, download)
        try:
            while job.worker.is_running:
                time.sleep(POLL_SECONDS)
            return job.finish()
        finally:
            job.stop()
