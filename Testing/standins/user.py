"""Someone at the panel, who clicks with the mouse and answers its real dialogs."""

import time

from PySide6 import QtCore, QtTest, QtWidgets

from Testing.standins.python_qt import application

PATIENCE_SECONDS = 180


class User:
    def __init__(self):
        self.answers = []  # the start of a button's text, or a path, for each dialog to come
        self.questions = []
        self._watch = QtCore.QTimer(interval=10, timeout=self._answer)
        self._watch.start()

    def leave(self):
        self._watch.stop()

    def click(self, button, *answers):
        application.processEvents()
        assert button.visible and button.enabled, button.name
        self.answers += answers
        QtTest.QTest.mouseClick(button.target, QtCore.Qt.LeftButton, pos=QtCore.QPoint(8, button.height // 2))

    def choose(self, combo_box, text):
        assert combo_box.visible and combo_box.enabled and combo_box.findText(text) >= 0, text
        combo_box.currentIndex = combo_box.findText(text)

    def run(self, ui, button, *answers):
        """Returns the texts that the progress bar showed."""
        shown = set()
        self.click(button, *answers)
        self.wait_until(lambda: shown.add(ui.progressBar.format) or ui.estimateButton.text != "Stop")
        assert self.answers == []
        return shown

    def photograph(self, panel, path):
        """At the height that Slicer's scroll area would give it."""
        application.processEvents()
        panel.resize(panel.width, panel.heightForWidth(panel.width))
        panel.grab().save(str(path))

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline
            application.processEvents()
            time.sleep(0.005)
        application.processEvents()

    def _answer(self):
        dialog = application.activeModalWidget()
        if dialog is None:
            return
        is_box = isinstance(dialog, QtWidgets.QMessageBox)
        self.questions.append(dialog.text() if is_box else dialog.windowTitle())
        self.picture = dialog.grab()
        try:
            answer = self.answers.pop(0)
            if is_box:
                (button,) = (button for button in dialog.buttons() if button.text().startswith(answer))
                button.click()
            elif answer != "Cancel":
                dialog.findChild(QtWidgets.QLineEdit, "fileNameEdit").setText(str(answer))
                dialog.accept()
        finally:
            if dialog.isVisible():
                dialog.reject()
