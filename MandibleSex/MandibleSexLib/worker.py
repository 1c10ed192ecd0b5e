"""Child processes, and the private folder that they work in.

They write to files, which are polled: Python threads that read pipes stall while Slicer's event loop idles.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inference_core.leftovers import remove_abandoned
from inference_core.progress import parse_line
from MandibleSexLib import ROOT, janitor
from MandibleSexLib.steps import Steps

FOLDER_PREFIX = "mandiblesex-run-"
ABANDONED_SECONDS = 24 * 3600
MAX_CAUSE_CHARACTERS = 800
_TRACEBACK = "Traceback (most recent call last):"


class WorkerError(RuntimeError):
    """The child process ended without a result."""


@dataclass(frozen=True)
class Ended:
    code: int
    output: str
    log: str

    def cause(self) -> str:
        if _TRACEBACK in self.log:
            exception = re.split(r"\n(?=\S)", self.log.rpartition(_TRACEBACK)[2], maxsplit=1)[-1]
            return exception.strip()[:MAX_CAUSE_CHARACTERS]
        if errors := re.findall(r"(?im)^error: (.+)", self.log):
            return " ".join(errors)[:MAX_CAUSE_CHARACTERS]
        last_words = [line for line in self.log.splitlines() if line.strip() and not parse_line(line)][-1:]
        return " ".join(
            [f"The computation was ended (code {self.code}), perhaps for lack of memory.", *last_words]
        )


@dataclass(frozen=True)
class Workspace:
    folder: Path
    _janitor: "subprocess.Popen[bytes]"

    def command(self, *arguments: str | Path) -> Steps[list[dict[str, Any]]]:
        """Run `mandiblesex`, and return its JSON lines. A refusal is one of them."""
        ended = yield from self.run(["inference_core", *arguments, "--json"], parse_line)
        records = [json.loads(line) for line in ended.output.splitlines() if line.startswith("{")]
        # 1 is the status both of a refusal and of Python's own errors.
        if ended.code and not (ended.code == 1 and records and _TRACEBACK not in ended.log):
            raise WorkerError(ended.cause())
        return records

    def run(
        self, arguments: Sequence[str | Path], read_progress: Callable[[str], tuple[str, float] | None]
    ) -> Steps[Ended]:
        """Run a Python module. `read_progress` is given each line that it prints."""
        files = self.folder / "output.txt", self.folder / "log.txt"
        with files[0].open("wb") as output, files[1].open("wb") as log:
            process = _start(["-m", *arguments], self.folder, subprocess.DEVNULL, output, log)
        try:
            self._tell_janitor(process.pid)
            with files[0].open("rb") as printed, files[1].open("rb") as logged:
                step = ("Starting", 0.0)
                while process.poll() is None:
                    lines = (printed.read() + logged.read()).decode(errors="replace").splitlines()
                    yield (step := next(filter(None, map(read_progress, reversed(lines))), step))
        finally:
            _end(process)
            self._tell_janitor(0)
        return Ended(process.returncode, *(file.read_text("utf-8", "replace") for file in files))

    def _tell_janitor(self, pid: int) -> None:
        assert self._janitor.stdin
        with suppress(OSError):  # if Python cannot start at all, the work itself says why
            self._janitor.stdin.write(b"%d\n" % pid)


@contextmanager
def workspace() -> Iterator[Workspace]:
    remove_abandoned(Path(tempfile.gettempdir()), FOLDER_PREFIX, ABANDONED_SECONDS)  # after a power cut
    folder, nowhere = Path(tempfile.mkdtemp(prefix=FOLDER_PREFIX)), subprocess.DEVNULL
    guard = None
    try:
        guard = _start([janitor.__file__, folder], folder, subprocess.PIPE, nowhere, nowhere)
        yield Workspace(folder, guard)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if guard and guard.stdin:
            if not folder.exists():
                _end(guard)
            guard.stdin.close()  # otherwise it goes on trying


def _start(
    arguments: Sequence[str | Path], folder: Path, stdin: int, stdout: Any, stderr: Any
) -> "subprocess.Popen[bytes]":
    python = shutil.which("PythonSlicer")
    if python is None:
        raise WorkerError("Slicer's PythonSlicer program was not found.")
    return subprocess.Popen(
        [python, *arguments],
        bufsize=0,
        cwd=ROOT,  # where `-m` finds the package
        env={**os.environ, "PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1", "TMPDIR": str(folder)},
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        janitor.kill_tree(process.pid)
        process.wait()
