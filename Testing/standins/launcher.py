"""`PythonSlicer`. Like Slicer's, it stays the interpreter's parent."""

import sys

from Testing.standins import warm_python

PYTHON = f'"{sys.executable}" "$@"'


def warm_command(address):
    ask = f'shift 2; "{sys.executable}" -I -S "{warm_python.__file__}" "{address}" "$@"'
    return f'if [ "$2" = inference_core ]; then {ask}; else {PYTHON}; fi'


def write_launcher(folder, module_command=PYTHON):
    script = folder / "PythonSlicer"
    script.write_text(f'#!/bin/sh\nif [ "$1" = -m ]; then {module_command}; else {PYTHON}; fi\nexit $?\n')
    script.chmod(0o755)
