"""`PythonSlicer`. Like Slicer's, it stays the interpreter's parent."""

import sys

PYTHON = f'"{sys.executable}" "$@"'


def write_launcher(folder, module_command=PYTHON):
    script = folder / "PythonSlicer"
    script.write_text(f'#!/bin/sh\nif [ "$1" = -m ]; then {module_command}; else {PYTHON}; fi\nexit $?\n')
    script.chmod(0o755)
