"""What the panel's buttons do."""

import logging
from collections.abc import Callable
from dataclasses import asdict, replace

import slicer

from inference_core import InputError
from inference_core.report.presentation import changed_settings, describe_installation
from MandibleSexLib import dependencies
from MandibleSexLib.estimation import estimating
from MandibleSexLib.gui import application, dialogs, preferences
from MandibleSexLib.gui.first_use import FirstUse
from MandibleSexLib.gui.panel import Panel
from MandibleSexLib.gui.placing import skip_next_point
from MandibleSexLib.gui.result_view import in_slicer_terms
from MandibleSexLib.gui.runner import Runner
from MandibleSexLib.logic import estimating_folder, loading_demo
from MandibleSexLib.planning import plan
from MandibleSexLib.scene.files import MESH_KINDS
from MandibleSexLib.scene.point_lists import add_cranial_template
from MandibleSexLib.settings import Settings
from MandibleSexLib.steps import Steps
from MandibleSexLib.worker import WorkerError

AFRESH, DEFAULTS, APPLY = "Start again", "Use the defaults", "Apply to all"


class Actions:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._ui, self._first_use = panel, panel.ui, FirstUse()
        self._runner = Runner(self._show_progress, self._on_end)
        self._probe = Runner(lambda *_: None, lambda _: self._show_device())
        clicks: dict[str, Callable[[], None]] = {
            "estimateButton": self._estimate_or_stop,
            "afreshButton": lambda: self._start(self._estimating(afresh=True)),
            "demoButton": self.load_demo,
            "folderButton": lambda: self._start(self._estimating_folder()),
            "templateButton": self._add_template,
            "placeButton": lambda: self._with_points(application.start_placing),
            "skipButton": lambda: self._with_points(skip_next_point),
            "checkButton": lambda: self._start(self._checking()),
            "modelButton": self._choose_model,
            "shippedModelButton": lambda: panel.change_settings(model=""),
            "editSegmentButton": self._edit_segment,
            "resetLandmarksButton": self._reset_landmarks,
            "saveReportButton": self._save_report,
            "exportMeshButton": self._export_mesh,
        }
        for button, action in clicks.items():
            about_saving = button in ("saveReportButton", "exportMeshButton")
            getattr(self._ui, button).connect("clicked()", self._reporting(action, about_saving))
        # The selector is locked during a run, so it changes only if its node is deleted.
        self._ui.inputSelector.connect("currentNodeChanged(bool)", self._on_input_changed)
        self._at_work_on: slicer.vtkMRMLNode | None = None
        self._close_observer = slicer.mrmlScene.AddObserver(slicer.mrmlScene.StartCloseEvent, self._stop)
        self._show_device()
        self._probe.start(self._first_use.finding_device())

    def close(self) -> None:
        self._probe.stop()
        self._runner.stop()
        slicer.mrmlScene.RemoveObserver(self._close_observer)

    def load_demo(self) -> None:
        self._start(self._loading_demo())

    def _estimate_or_stop(self) -> None:
        if self._runner.is_busy:
            self._runner.stop()
        else:
            self._start(self._estimating(afresh=False))

    def _estimating(self, afresh: bool) -> Steps[None]:
        node, is_first = self._panel.node, self._panel.case is None
        assert node
        self._at_work_on = node
        if afresh:
            dialogs.ask(
                "Estimate without your corrections? A segmentation that you edited stays in the scene.",
                AFRESH,
            )
        needs_segmenter = plan(node, self._panel.settings, afresh).segments_a_ct
        settings = yield from self._preparing(needs_segmenter)
        self._panel.change_settings(segmenter=settings.segmenter)
        settings = replace(settings, exclude=()) if afresh else settings
        case = yield from estimating(plan(node, settings, afresh), download=needs_segmenter)
        if needs_segmenter:  # only now, or a wrong zip would never be asked for again
            preferences.remember(weights=settings.weights)
        if is_first:
            case.labels = replace(case.labels, analyst=preferences.recall("analyst"))
            application.look_at(case)

    def _estimating_folder(self) -> Steps[None]:
        folder = dialogs.choose_folder("Folder of scans, masks or meshes")
        out = dialogs.choose_folder("Folder for the results")
        settings = yield from self._preparing(needs_segmenter=True)
        table = yield from estimating_folder(folder, out, _for_a_folder(settings), download=True)
        self._panel.say(f"The results are in the table {table.GetName()}, and in {out}.")
        application.show_table(table)

    def _loading_demo(self) -> Steps[None]:
        yield from self._preparing(needs_segmenter=False)
        volume = yield from loading_demo()
        self._ui.inputSelector.setCurrentNode(volume)
        application.show_volume(volume)

    def _checking(self) -> Steps[None]:
        if missing := dependencies.missing_packages():
            self._panel.say(dependencies.describe_missing(missing))
            yield from self._first_use.installing()
        self._panel.say("\n".join(describe_installation((yield from self._first_use.checking()))))

    def _preparing(self, needs_segmenter: bool) -> Steps[Settings]:
        yield from self._first_use.installing()
        settings = self._panel.settings
        if not needs_segmenter or settings.segmenter == "builtin":
            return settings
        while self._probe.is_busy:
            yield "Looking for a graphics card", 0
        return (yield from self._first_use.agreeing_on_auto3dseg(settings))

    def _add_template(self) -> None:
        self._ui.inputSelector.setCurrentNode(add_cranial_template())
        self._with_points(application.start_placing)

    def _with_points(self, action: Callable[[slicer.vtkMRMLMarkupsNode], None]) -> None:
        if isinstance(node := self._panel.node, slicer.vtkMRMLMarkupsNode):
            action(node)
            self._panel.refresh()

    def _choose_model(self) -> None:
        self._panel.change_settings(model=str(dialogs.choose_file("Sex model", "Models (*.safetensors)")))

    def _edit_segment(self) -> None:
        if (case := self._panel.case) and case.segmentation:
            application.edit_segment(case.segmentation, case.segment_id)

    def _reset_landmarks(self) -> None:
        if case := self._panel.case:
            case.reset_landmarks()
            self._panel.refresh()

    def _save_report(self) -> None:
        if case := self._panel.case:
            case.save_report(
                path := dialogs.choose_new_file("Save the report", "report", {"html": "Web page"})
            )
            self._panel.say(f"Saved {path}.", about_saving=True)

    def _export_mesh(self) -> None:
        if case := self._panel.case:
            path = dialogs.choose_new_file("Export the mesh", "mandible", MESH_KINDS)
            case.export_mesh(path, self._ui.coordinatesSelector.currentData)
            self._panel.say(f"Saved {path}.", about_saving=True)

    def _start(self, steps: Steps[None]) -> None:
        if not self._runner.is_busy:
            self._panel.say("")
            self._show_progress("Starting", 0)
            self._runner.start(steps)
            self._panel.set_busy(True)

    def _stop(self, *_event: object) -> None:
        self._runner.stop()

    def _on_input_changed(self, _is_valid: bool) -> None:
        if self._at_work_on not in (None, self._panel.node):
            self._runner.stop()

    def _show_progress(self, stage: str, done: float) -> None:
        self._ui.progressBar.format = f"{stage}: %p%" if done else stage
        self._ui.progressBar.value = int(done * 100)

    def _on_end(self, failure: Exception | None) -> None:
        self._at_work_on = None
        self._panel.set_busy(False)
        self._show_device()
        if failure:
            self._report(failure)

    def _show_device(self) -> None:
        self._ui.deviceLabel.text = f"Runs on: {self._first_use.device}" if self._first_use.device else ""

    def _reporting(self, action: Callable[[], None], about_saving: bool) -> Callable[[], None]:
        def click() -> None:
            try:
                action()
            except Exception as failure:  # Qt would only print it
                self._report(failure, about_saving)

        return click

    def _report(self, failure: Exception, about_saving: bool = False) -> None:
        if isinstance(failure, InputError | WorkerError | OSError):
            self._panel.say(in_slicer_terms(str(failure)), about_saving)
        elif not isinstance(failure, dialogs.Cancelled):
            self._panel.say(f"{type(failure).__name__}: {failure}", about_saving)
            logging.error("Mandible Sex failed.", exc_info=failure)


def _for_a_folder(settings: Settings) -> Settings:
    """What was found about one case must not pass unseen to many."""
    settings = replace(settings, exclude=())
    changes = changed_settings(asdict(settings)) + [f"units {settings.units}"] * bool(settings.units)
    if changes and dialogs.ask(f"Set under Advanced: {'; '.join(changes)}.", DEFAULTS, APPLY) == DEFAULTS:
        return Settings(settings.segmenter, settings.weights, settings.whole_head, model=settings.model)
    return settings
