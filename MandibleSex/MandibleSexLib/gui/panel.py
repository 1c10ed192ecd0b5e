"""The panel: it keeps the widgets in step with the chosen node and its case."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import slicer

from MandibleSexLib import RESOURCES
from MandibleSexLib.gui import application, preferences
from MandibleSexLib.gui.forms import Field, Form, choice
from MandibleSexLib.gui.placing import show_next_point
from MandibleSexLib.gui.result_view import ResultView
from MandibleSexLib.gui.watcher import Watcher
from MandibleSexLib.planning import is_ct
from MandibleSexLib.scene import views
from MandibleSexLib.scene.case import Case
from MandibleSexLib.scene.files import COORDINATE_SYSTEMS
from MandibleSexLib.scene.segments import find_segment, segment_names
from MandibleSexLib.settings import Settings

SEGMENTERS = {"auto3dseg": "Auto3DSeg Whole Head", "builtin": "Built-in (quick, no download)"}
UNITS = {"": "Millimetres or metres", "cm": "Centimetres", "in": "Inches", "um": "Micrometres"}
COLOURS = {"magnitude": "Saliency", "signed": "Signed saliency: male or female", "none": "Plain bone"}


class Panel:
    def __init__(self) -> None:
        self.widget = slicer.util.loadUI(str(RESOURCES / "UI" / "MandibleSex.ui"))
        self.ui = ui = slicer.util.childWidgetVariables(self.widget)
        self._new_settings = preferences.new_settings()  # until the input has a case
        self._is_busy = False
        self._changes: list[str] = []
        self._watcher = Watcher(self.refresh)
        self._result = ResultView(ui, self.change_settings)
        self._settings_form = Form(
            self.change_settings,
            segmenter=choice(ui.segmenterSelector, SEGMENTERS),
            whole_head=Field(ui.wholeHeadCheckBox, "checked"),
            units=choice(ui.unitsSelector, UNITS),
            prior_female=Field(ui.priorSpinBox, "value"),
            threshold=Field(ui.thresholdSpinBox, "value"),
            own_population=Field(ui.ownPopulationCheckBox, "checked"),
        )
        self._display_form = Form(
            self._change_display,
            colours=choice(ui.coloursSelector, COLOURS),
            opacity=Field(ui.opacitySlider, "sliderPosition"),
            legend=Field(ui.legendCheckBox, "checked"),
            landmarks=Field(ui.landmarksCheckBox, "checked"),
            names=Field(ui.namesCheckBox, "checked"),
            lines=Field(ui.linesCheckBox, "checked"),
        )
        self._labels_form = Form(
            self._change_labels, case=Field(ui.caseEdit, "text"), analyst=Field(ui.analystEdit, "text")
        )
        self._review_form = Form(self._confirm, confirmed=Field(ui.confirmedCheckBox, "checked"))
        choice(ui.segmentSelector, {}).connect("segment", self.change_settings)
        choice(ui.coordinatesSelector, {name: name for name in COORDINATE_SYSTEMS})

        ui.inputSelector.setMRMLScene(slicer.mrmlScene)
        self._chosen = self.node
        ui.inputSelector.connect("currentNodeChanged(bool)", self._on_input_changed)
        self.say("")
        self.set_busy(False)

    @property
    def node(self) -> slicer.vtkMRMLDisplayableNode | None:
        node: slicer.vtkMRMLDisplayableNode | None = self.ui.inputSelector.currentNode()
        return node

    @property
    def case(self) -> Case | None:
        return Case.of(self.node) if self.node else None

    @property
    def settings(self) -> Settings:
        return case.settings if (case := self.case) else self._new_settings

    def change_settings(self, **changes: Any) -> None:
        preferences.remember(**changes)
        if case := self.case:
            case.settings = replace(case.settings, **changes)
        else:
            self._new_settings = replace(self._new_settings, **changes)
        self.refresh()

    def set_busy(self, is_busy: bool) -> None:
        ui, self._is_busy = self.ui, is_busy
        ui.estimateButton.text = "Stop" if is_busy else "Estimate"
        ui.progressBar.visible = is_busy
        for locked in (ui.inputWidget, ui.toolsWidget, ui.reviewWidget, ui.saveWidget, ui.advancedWidget):
            locked.enabled = not is_busy
        self.refresh()

    def say(self, message: str, about_saving: bool = False) -> None:
        """Beside the button that it answers, as the panel may be longer than the screen."""
        for label, is_meant in ((self.ui.messageLabel, not about_saving), (self.ui.savedLabel, about_saving)):
            label.text = message if is_meant else ""
            label.visible = bool(label.text)

    def close(self) -> None:
        self._watcher.close()

    def refresh(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():  # it is half loaded or half closed
            self._watcher.call_soon()
            return
        Case.remove_abandoned()
        # A reopened scene or a script may have put another case on view.
        for shown in [case for case in Case.all() if case.is_shown][-1:]:
            if shown != self.case and not self._is_busy:
                self.ui.inputSelector.setCurrentNode(shown.input or shown.segmentation or shown.model)
        ui, node, case, settings = self.ui, self.node, self.case, self.settings
        source = case.input if case else node
        self._settings_form.show(settings)
        ui.segmenterWidget.visible = ui.segmenterLabel.visible = node is None or is_ct(source)
        ui.wholeHeadCheckBox.enabled = settings.segmenter == "auto3dseg"
        ui.unitsSelector.enabled = not is_ct(source)
        ui.modelButton.text = (Path(settings.model).name or "Shipped model").replace("&", "&&")
        ui.shippedModelButton.visible = bool(settings.model)
        self._offer_segments(source, settings)
        show_next_point(ui, source)

        ui.estimateButton.enabled = self._is_busy or node is not None
        ui.resultSection.visible = ui.saveSection.visible = case is not None
        for part in (
            ui.reviewSection,
            ui.viewSection,
            ui.afreshButton,
            ui.exportMeshButton,
            ui.coordinatesSelector,
        ):
            part.visible = case is not None and not case.is_of_points
        if case:
            self._show_case(case)
        self._watcher.watch(node, case)

    def _show_case(self, case: Case) -> None:
        ui = self.ui
        self._changes = changes = case.changes()
        views.show_only(case)
        views.paint(case, changes)
        self._result.show(case.record, case.settings.exclude, changes)
        self._display_form.show(case.display)
        self._labels_form.show(case.labels)
        self._review_form.show(case)
        ui.confirmedCheckBox.text = f"I have checked the {'segmentation' if case.used_segment else 'surface'}"
        ui.editSegmentButton.enabled = case.has_segment
        ui.resetLandmarksButton.enabled = bool(case.landmarks and case.moved_landmarks)
        ui.coloursSelector.enabled = ui.legendCheckBox.enabled = bool(case.record["saliency_by_region"])
        ui.saveReportButton.enabled = ui.exportMeshButton.enabled = not changes

    def _offer_segments(self, source: slicer.vtkMRMLNode | None, settings: Settings) -> None:
        self.ui.segmentSelector.visible = isinstance(source, slicer.vtkMRMLSegmentationNode)
        self.ui.segmentLabel.visible = isinstance(source, slicer.vtkMRMLSegmentationNode)
        if isinstance(source, slicer.vtkMRMLSegmentationNode):
            names = segment_names(source)
            chosen = find_segment(source, settings.segment)
            titles = names if chosen else {"": "Choose the mandible", **names}
            choice(self.ui.segmentSelector, titles).write(chosen or "")

    def _on_input_changed(self, _is_valid: bool) -> None:
        if self.node is self._chosen:  # the selector also signals when its list changes
            return
        self._chosen, self._new_settings = self.node, preferences.new_settings()
        self.say("")
        if not slicer.mrmlScene.IsBatchProcessing():
            if (case := self.case) and not case.is_shown:
                application.look_at(case)
            views.show_only(case)
        self.refresh()

    def _change_display(self, **changes: Any) -> None:
        if case := self.case:
            case.display = replace(case.display, **changes)
            views.paint(case, self._changes)

    def _change_labels(self, **changes: str) -> None:
        preferences.remember(**changes)
        if case := self.case:
            case.labels = replace(case.labels, **changes)

    def _confirm(self, confirmed: bool) -> None:
        if case := self.case:
            case.confirmed = confirmed
