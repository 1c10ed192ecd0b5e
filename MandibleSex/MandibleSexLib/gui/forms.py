"""Widgets as the fields of a frozen dataclass."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

_SIGNALS = {
    "checked": "toggled(bool)",
    "value": "valueChanged(double)",
    "text": "textChanged(QString)",
    "currentData": "currentIndexChanged(int)",
    "sliderPosition": "valueChanged(int)",
}


@dataclass(frozen=True)
class Field:
    widget: Any
    kind: str  # the Qt property that holds its value

    def read(self) -> Any:
        value = getattr(self.widget, self.kind)
        return value / self.widget.maximum if self.kind == "sliderPosition" else value

    def write(self, value: Any) -> None:
        if value == self.read():  # writing would move the text cursor
            return
        was_blocked = self.widget.blockSignals(True)
        if self.kind == "currentData":
            self.widget.currentIndex = self.widget.findData(value)
        elif self.kind == "sliderPosition":
            self.widget.value = round(value * self.widget.maximum)
        else:
            setattr(self.widget, self.kind, value)
        self.widget.blockSignals(was_blocked)

    def connect(self, name: str, on_change: Callable[..., None]) -> None:
        """Only the user's changes call it."""
        self.widget.connect(_SIGNALS[self.kind], lambda _: on_change(**{name: self.read()}))


class Form:
    def __init__(self, on_change: Callable[..., None], **fields: Field) -> None:
        """`on_change` gets the changed field as a keyword."""
        self._fields = fields
        for name, field in fields.items():
            field.connect(name, on_change)

    def show(self, values: object) -> None:
        for name, field in self._fields.items():
            field.write(getattr(values, name))


def choice(combo_box: Any, titles: Mapping[str, str]) -> Field:
    """`titles` are by value."""
    was_blocked = combo_box.blockSignals(True)
    combo_box.clear()
    for value, title in titles.items():
        combo_box.addItem(title, value)
    combo_box.blockSignals(was_blocked)
    return Field(combo_box, "currentData")
