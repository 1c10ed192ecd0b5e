"""The panel: volume, segmenter, Estimate, result."""

import html
from collections.abc import Iterable
from subprocess import CalledProcessError

import qt
import slicer
import slicer.util

from inference_core.report.presentation import describe
from inference_core.segmentation import auto3dseg_store
from MandibleSexLib import RESOURCES
from MandibleSexLib.dependencies import install_dependencies
from MandibleSexLib.logic import POLL_SECONDS, Job, MandibleSexLogic

SEGMENTERS = {"auto3dseg": "Auto3DSeg Whole Head", "builtin": "Built-in (quick, no download)"}
DOWNLOAD_QUESTION = (
    f"Auto3DSeg needs a download of {auto3dseg_store.DOWNLOAD_MB} MB from GitHub, and takes several minutes "
    "a scan without an NVIDIA graphics card. The scan never leaves this computer.\n\n"
    "Download it now? Choose No to use the built-in segmenter."
)
_FAILURES = (ValueError, RuntimeError, OSError, CalledProcessError)


class Panel:
    def __init__(self, logic: MandibleSexLogic) -> None:
        self._logic = logic
        self._job: Job | None = None
        self.widget = slicer.util.loadUI(str(RESOURCES / "UI" / "MandibleSex.ui"))
        self.ui = slicer.util.childWidgetVariables(self.widget)
        self.ui.volumeSelector.setMRMLScene(slicer.mrmlScene)
        for name, title in SEGMENTERS.items():
            self.ui.segmenterSelector.addItem(title, name)
        self._timer = qt.QTimer()
        self._timer.setInterval(int(POLL_SECONDS * 1000))

        self._timer.connect("timeout()", self._poll)
        self.ui.estimateButton.connect("clicked()", self._start_or_stop)
        self.ui.volumeSelector.connect("currentNodeChanged(bool)", self._on_volume_changed)
        self._scene_observer = slicer.mrmlScene.AddObserver(slicer.mrmlScene.StartCloseEvent, self._reset)
        self._update_controls()

    def close(self) -> None:
        self._reset()
        slicer.mrmlScene.RemoveObserver(self._scene_observer)

    def _start_or_stop(self) -> None:
        if self._job:
            self._reset()
            return
        self._show([])
        try:
            if install_dependencies():
                download = self._agree_on_download()
                segmenter = self.ui.segmenterSelector.currentData
                self._job = self._logic.start(self.ui.volumeSelector.currentNode(), segmenter, download)
                self._timer.start()
        except _FAILURES as error:
            self._show([("No estimate", str(error))])
        self._update_controls()

    def _agree_on_download(self) -> bool:
        if self.ui.segmenterSelector.currentData != "auto3dseg" or auto3dseg_store.is_installed():
            return False
        if slicer.util.confirmYesNoDisplay(DOWNLOAD_QUESTION):
            return True
        self.ui.segmenterSelector.currentIndex = list(SEGMENTERS).index("builtin")
        return False

    def _poll(self) -> None:
        job = self._job
        if job and not job.worker.is_running:
            self._job = None
            self._timer.stop()
            try:
                record = job.finish().record
            except _FAILURES as error:
                self._show([("No estimate", str(error))])
            else:
                self._show([("Volume", record["input"]), *describe(record)])
                if slicer.app.layoutManager():
                    slicer.util.resetThreeDViews()
        self._update_controls()

    def _on_volume_changed(self, _is_valid: bool) -> None:
        """One person's result must not stand under another's scan."""
        self._reset()

    def _reset(self, *_event: object) -> None:
        self._timer.stop()
        if self._job:
            self._job.stop()
            self._job = None
        self._show([])
        self._update_controls()

    def _update_controls(self) -> None:
        busy = self._job is not None
        self.ui.volumeSelector.enabled = self.ui.segmenterSelector.enabled = not busy
        self.ui.estimateButton.enabled = busy or self.ui.volumeSelector.currentNode() is not None
        self.ui.estimateButton.text = "Stop" if busy else "Estimate"
        self.ui.progressBar.visible = busy
        if self._job:
            stage, done = self._job.worker.progress()
            self.ui.progressBar.setFormat(f"{stage}: %p%" if done else stage)
            self.ui.progressBar.value = int(done * 100)

    def _show(self, rows: Iterable[tuple[str, str]]) -> None:
        cells = (
            f"<tr><td nowrap><b>{label}</b></td><td>{html.escape(text)}</td></tr>" for label, text in rows
        )
        self.ui.resultLabel.text = f'<table cellspacing="4">{"".join(cells)}</table>'
