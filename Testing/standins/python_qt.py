"""PySide6 made to behave as Slicer's PythonQt does. `test_python_qt.py` holds it to that.

Qt properties are attributes, new attributes are errors, and signals connect by signature. What is not
imitated raises `NotImplementedError`, so the panel cannot come to depend on it.
"""

import enum
import inspect
from functools import cache
from pathlib import PurePath
from types import ModuleType

import numpy as np
from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets

from Testing.standins import slicer_widgets

application = QtWidgets.QApplication.instance() or QtWidgets.QApplication(["test", "-platform", "offscreen"])
dead_connections = []  # PythonQt only prints these, and leaves a dead button
NOT_IMITATED = ("Signal", "QByteArray", "QProcess")
_WRAPPED = (QtCore.QObject, QtWidgets.QTableWidgetItem)


class _Flag(int):
    """PythonQt's enums are numbers."""


def _to_python(value):
    if isinstance(value, _WRAPPED):
        wrapped = object.__new__(_wrapper(type(value)))
        wrapped.__dict__["target"] = value
        return wrapped
    if isinstance(value, enum.Enum):
        flag = _Flag(value.value)
        flag.target = value
        return flag
    if isinstance(value, type):
        return _wrapper(value)
    return tuple(map(_to_python, value)) if isinstance(value, list) else value


def _to_qt(value):
    if isinstance(value, PurePath):
        return str(value)
    return value.item() if isinstance(value, np.generic) else getattr(value, "target", value)


def _method(function):
    def call(*arguments, **keywords):
        if keywords:
            raise ValueError("PythonQt takes no keyword arguments here.")
        return _to_python(function(*map(_to_qt, arguments)))

    return call


def _slot(function, count):
    """It gets as many of the signal's arguments as it can take."""
    kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
    count = count if inspect.Parameter.VAR_POSITIONAL in kinds else min(count, len(kinds))
    return lambda *arguments: function(*map(_to_python, arguments[:count]))


class _Signal:
    def __init__(self, owner, signature):
        self._owner, self._signature = owner, signature

    def connect(self, slot):
        return self._owner.connect(self._signature, slot)

    def emit(self, *arguments):
        getattr(self._owner.target, self._signature.partition("(")[0]).emit(*arguments)


class _Class(type):
    def __getattr__(cls, name):
        member = getattr(cls.real, name)
        if name == "getOpenFileName":  # PySide adds the filter
            return lambda *arguments: _method(member)(*arguments)[0]
        return _method(member) if inspect.isroutine(member) else _to_python(member)


class Wrapped(metaclass=_Class):
    real = object

    def __init__(self, *arguments, **keywords):
        self.__dict__["target"] = _to_qt(_method(self.real)(*arguments, **keywords))

    def _property(self, name):
        if isinstance(self.target, QtCore.QObject) and name != "singleShot":  # a static method hides that one
            kind = self.target.metaObject()
            index = kind.indexOfProperty("objectName" if name == "name" else name)
            return kind.property(index) if index >= 0 else None
        return None

    def _signatures(self, name):
        kind = self.target.metaObject()
        methods = [kind.method(index) for index in range(kind.methodCount())]
        signals = [method for method in methods if method.methodType() == QtCore.QMetaMethod.Signal]
        return sorted(
            (method.methodSignature().toStdString() for method in signals if method.name() == name), key=len
        )

    def __getattr__(self, name):
        if found := self._property(name):
            return _to_python(self.target.property(found.name()))
        member = getattr(self.target, name)
        if isinstance(member, QtCore.SignalInstance):
            return _Signal(self, self._signatures(name.encode())[-1])
        if (
            (found := self._property(name[3:4].lower() + name[4:]))
            and name.startswith("set")
            and found.isWritable()
        ):
            return lambda value: setattr(self, found.name(), value)
        return _method(member) if callable(member) else _to_python(member)

    def __setattr__(self, name, value):
        if (found := self._property(name)) and found.isWritable():
            convert = {"int": int, "bool": bool, "QString": str}.get(found.typeName(), _to_qt)
            if not self.target.setProperty(found.name(), convert(value)):
                raise AttributeError(name)
        elif "real" in vars(type(self)) or found or hasattr(self.target, name):
            raise AttributeError(name)
        else:
            self.__dict__[name] = value

    def __eq__(self, other):
        return self.target is getattr(other, "target", None)

    def __hash__(self):
        return id(self.target)

    def className(self):
        return self.target.metaObject().className()

    def exec_(self):
        return self.target.exec()

    def connect(self, signature, slot):
        name, _, parameters = signature.removesuffix(")").partition("(")
        if signature not in self._signatures(name.encode()):
            dead_connections.append(signature)
            return False
        signal = getattr(self.target, name)
        call = _slot(slot, len(parameters.split(",")) if parameters else 0)
        if parameters == "bool":  # PySide chooses the overload by the slot's arguments
            signal[bool].connect(lambda value: call(value))
        else:
            signal.connect(call)
        return True


@cache
def _wrapper(real):
    return _Class(real.__name__, (Wrapped,), {"real": real})


class _Loader(QtUiTools.QUiLoader):
    def createWidget(self, kind, parent=None, name=""):
        if not hasattr(slicer_widgets, kind):
            return super().createWidget(kind, parent, name)
        widget = getattr(slicer_widgets, kind)(parent)
        widget.setObjectName(name)
        return widget


def _member(name):
    if name in NOT_IMITATED:
        raise NotImplementedError(name)
    homes = [home for home in (QtCore, QtGui, QtWidgets) if hasattr(home, name) and name[0] == "Q"]
    if not homes and name != "QUiLoader":
        raise AttributeError(name)
    return _wrapper(getattr(homes[0], name) if homes else _Loader)


qt = ModuleType("qt")
qt.__getattr__ = _member
