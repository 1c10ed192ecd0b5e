"""The stand-in against what PythonQt was seen to do with Qt 5.15."""

import sys
from pathlib import Path

import numpy as np
import pytest

SETUP = """
class Subclass(qt.QWidget):
    pass

label, box, combo, filled = qt.QLabel("a"), qt.QCheckBox(), qt.QComboBox(), qt.QComboBox()
spin, real_spin, progress, button = qt.QSpinBox(), qt.QDoubleSpinBox(), qt.QProgressBar(), qt.QPushButton()
timer, calls = qt.QTimer(), []
filled.addItem("x", "k")
"""
# Statements, then an expression; and its value or the exception.
BEHAVIOURS = [
    ("label.text", "a"),
    ("label.text()", TypeError),
    ("label.text = 'b'; label.target.text()", "b"),
    ("label.setText('b'); label.text", "b"),
    ("label.enabled = False; label.target.isEnabled()", False),
    ("box.checked", False),
    ("box.isChecked()", False),
    ("filled.currentText", "x"),
    ("combo.currentIndex()", TypeError),
    ("combo.count", 0),
    ("filled.currentData", "k"),
    ("filled.currentData()", TypeError),
    ("filled.itemData(0)", "k"),
    ("spin.value()", TypeError),
    ("label.width()", TypeError),
    ("qt.QVBoxLayout().count()", 0),
    ("qt.QTableWidget().rowCount()", TypeError),
    ("qt.QTableWidgetItem('a').text()", "a"),
    ("qt.QPlainTextEdit('a').toPlainText()", "a"),
    ("progress.value = 0.5; progress.value", 0),
    ("progress.setValue(50.7); progress.value", 50),
    ("spin.setValue(np.int64(5)); spin.value", 5),
    ("real_spin.setValue(np.float32(5)); real_spin.value", 5.0),
    ("label.setEnabled(None); label.enabled", False),
    ("label.setText(Path('b')); label.text", "b"),
    ("label.extra = 'b'; None", AttributeError),
    ("own = Subclass(); own.extra = 1; own.extra", 1),
    ("Subclass().layout = 1; None", AttributeError),
    ("Subclass().size = 1; None", AttributeError),
    ("qt.QLabel(text='a')", ValueError),
    ("button.connect('clicked(bool)', calls.append); button.click(); calls", [False]),
    ("button.connect('nosuch()', calls.append)", False),
    ("button.clicked.connect(lambda: calls.append(1)); button.click(); calls", [1]),
    ("button.clicked.connect(lambda *a: calls.append(a)); button.click(); calls", [(False,)]),
    ("button.clicked.connect(lambda x=7: calls.append(x)); button.click(); calls", [False]),
    ("combo.currentIndexChanged.connect(calls.append); combo.addItem('x'); calls", [0]),
    ("timer.timeout.connect(lambda: calls.append(1)); button.pressed.emit(); 'ok'", "ok"),
    ("button.clicked.connect(lambda: 1 / 0); button.click(); 'swallowed'", "swallowed"),
    ("qt.Qt.AlignLeft", 1),
    ("qt.Qt.AlignmentFlag.AlignLeft", 1),
    ("qt.Qt.Checked == 2", True),
    ("[hasattr(qt.QDialog(), name) for name in ('exec', 'exec_')]", [True, True]),
    ("qt.QSettings().value('a', 1, type=int)", ValueError),
    ("timer.singleShot = True; None", AttributeError),
    ("timer.setSingleShot(True); timer.isSingleShot()", True),
    ("type(qt.QStringListModel(['a']).stringList())", tuple),
    ("label.className()", "QLabel"),
    # The five behaviours of these are not imitated, and the module does not use them.
    ("qt.Signal", NotImplementedError),
    ("qt.QByteArray", NotImplementedError),
    ("qt.QProcess", NotImplementedError),
]


@pytest.mark.parametrize(("code", "expected"), BEHAVIOURS, ids=[code for code, _ in BEHAVIOURS])
def test_the_stand_in_behaves_as_python_qt(graphics, monkeypatch, code, expected):
    from Testing.standins import python_qt

    monkeypatch.setattr(python_qt, "dead_connections", [])
    monkeypatch.setattr(sys, "excepthook", lambda *_: None)
    names = {"qt": python_qt.qt, "np": np, "Path": Path}
    statements, _, expression = code.rpartition("; ")
    exec(SETUP, names)
    if isinstance(expected, type) and issubclass(expected, Exception):
        with pytest.raises(expected):
            exec(code, names)
    else:
        exec(statements, names)
        assert eval(expression, names) == expected
