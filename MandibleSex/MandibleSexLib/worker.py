"""The `mandiblesex` command as a child process.

It writes to files, which are polled: Python threads that read pipes stall while Slicer's event loop idles.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inference_core.progress import parse_line
from MandibleSexLib import ROOT


class WorkerError(RuntimeError):
    """The child process ended without a result."""


class Worker:
    def __init__(self, python: str, arguments: Sequence[str], folder: Path) -> None:
        self._output, self._log = folder / "output.jsonl", folder / "log.txt"
        with self._output.open("wb") as output, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [python, "-m", "inference_core", *arguments],
                cwd=ROOT,  # where `-m` finds the package
                env={**os.environ, "PYTHONIOENCODING": "utf-8"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def progress(self) -> tuple[str, float]:
        return next(filter(None, map(parse_line, reversed(self._log_lines()))), ("Starting", 0.0))

    def record(self) -> dict[str, Any]:
        """The finished command's JSON line."""
        for line in self._output.read_text(encoding="utf-8").splitlines():
            if line.startswith("{"):
                return dict(json.loads(line))
        messages = [line for line in self._log_lines() if line.strip() and not parse_line(line)]
        code = self._process.returncode
        if code < 0 or not messages:
            raise WorkerError(f"The computation was ended (code {code}). The computer may be out of memory.")
        raise WorkerError(messages[-1].removeprefix("Error: "))

    def kill(self) -> None:
        """PythonSlicer is a launcher, so the interpreter that it started must end too."""
        if not self.is_running:
            return
        if sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(self._process.pid)]
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
        else:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _log_lines(self) -> list[str]:
        return self._log.read_text(encoding="utf-8", errors="replace").splitlines()
