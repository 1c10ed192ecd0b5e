"""The result in words, and its measurements with a box each for marking it as damaged."""

import html
from collections.abc import Callable, Collection, Sequence
from typing import Any

import qt

from inference_core.osteometry import DEFINITIONS, KEYS
from inference_core.report.presentation import (
    Record,
    amount,
    bone_of,
    describe_measurements,
    describe_verdict,
    title,
)
from MandibleSexLib.gui.forms import Field
from MandibleSexLib.scene.tables import out_of_date


class ResultView:
    def __init__(self, ui: Any, on_exclude: Callable[..., None]) -> None:
        self._ui, self._boxes = ui, dict[str, Field]()
        grid = ui.measurementsWidget.layout()
        for row, name in enumerate(DEFINITIONS):
            grid.addWidget(qt.QLabel(title(name)), row, 0)
            keys = [key for key in KEYS if KEYS[key][0] == name]
            for column, key in enumerate(keys, 1):
                box = qt.QCheckBox()
                box.objectName = key
                grid.addWidget(box, row, column)
                self._boxes[key] = Field(box, "checked")
                box.connect("clicked()", lambda: on_exclude(exclude=self._ticked()))

    def show(self, record: Record, excluded: Collection[str], changes: Sequence[str]) -> None:
        rows = dict(describe_verdict(record))
        self._ui.staleLabel.visible = bool(changes)
        self._ui.staleLabel.text = f"{out_of_date(changes)} Press Estimate."
        self._ui.headlineLabel.text = rows.pop("Estimate")
        made_by = [("Model", record["model"]), ("Segmenter", record["segmenter"]), ("Input", record["input"])]
        warnings = [("Warning", in_slicer_terms(warning)) for warning in record["warnings"]]
        first, *others = rows.items()
        if bone_of(record) != "mandible":  # its measurements have no boxes
            others += describe_measurements(record)
        cells = (
            f"<tr><td nowrap><b>{html.escape(label)}</b></td><td>{html.escape(text)}</td></tr>"
            for label, text in [first, *warnings, *others, *made_by]
            if text
        )
        self._ui.resultLabel.text = f'<table cellspacing="3">{"".join(cells)}</table>'
        self._ui.headlineLabel.enabled = self._ui.resultLabel.enabled = not changes
        for key, field in self._boxes.items():
            value, is_excluded = record["measurements"].get(key), key in record["settings"]["exclude"]
            field.write(key in excluded)
            name, side = KEYS[key]
            text = amount(name, value) if value else "damaged" if is_excluded else "absent"
            field.widget.text = f"{side} {text}".strip()
            field.widget.toolTip = record["absent"].get(key, "Tick it if the bone is damaged there.")
            field.widget.enabled = bool(value) or is_excluded or key in excluded

    def _ticked(self) -> list[str]:
        return [key for key, field in self._boxes.items() if field.read()]


def in_slicer_terms(message: str) -> str:
    """The command's messages name its options."""
    for option, words in _OPTIONS.items():
        message = message.replace(option, words)
    return message


_OPTIONS = {
    "Say which is the mandible with --label": "Convert it to a segmentation in the Data module",
    "name it with --weights": "choose that zip when asked",
    "--units": "Advanced > Model units",
}
