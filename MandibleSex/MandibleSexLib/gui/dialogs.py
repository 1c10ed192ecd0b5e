"""Questions to the user. Each raises `Cancelled` unless it is answered."""

from pathlib import Path

import qt
import slicer

TITLE = "Mandible Sex"


class Cancelled(Exception):
    pass


def ask(question: str, *answers: str) -> str:
    """The first answer is the default."""
    box = qt.QMessageBox(slicer.util.mainWindow())
    box.windowTitle, box.textFormat, box.text = TITLE, qt.Qt.PlainText, question
    buttons = [box.addButton(answer, qt.QMessageBox.AcceptRole) for answer in answers]
    box.setEscapeButton(box.addButton("Cancel", qt.QMessageBox.RejectRole))
    box.setDefaultButton(buttons[0])
    box.exec_()
    chosen = [
        answer for answer, button in zip(answers, buttons, strict=True) if box.clickedButton() == button
    ]
    box.deleteLater()
    if not chosen:
        raise Cancelled
    return chosen[0]


def choose_file(title: str, kinds: str) -> Path:
    return _chosen(qt.QFileDialog.getOpenFileName(slicer.util.mainWindow(), title, "", kinds))


def choose_folder(title: str) -> Path:
    return _chosen(qt.QFileDialog.getExistingDirectory(slicer.util.mainWindow(), title))


def choose_new_file(title: str, name: str, kinds: dict[str, str]) -> Path:
    """`kinds` are by suffix. Qt adds the suffix before it asks about overwriting."""
    filters = {f"{kind} (*.{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = qt.QFileDialog(slicer.util.mainWindow(), title)
    dialog.setAcceptMode(qt.QFileDialog.AcceptSave)
    dialog.setNameFilters(list(filters))
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.connect("filterSelected(QString)", lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(name)
    path = dialog.selectedFiles()[0] if dialog.exec_() else ""
    dialog.deleteLater()
    return _chosen(path)


def _chosen(path: str) -> Path:
    if not path:
        raise Cancelled
    return Path(path)
