"""A script that outlives a crash of Slicer, to end the work and delete the copy of the scan.

Its argument is the folder. Each line of its input is the ID of the process at work, or 0. That input ends
when Slicer does.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


def kill_tree(pid: int) -> None:
    """PythonSlicer is a launcher, so the interpreter that it started must end too."""
    if sys.platform == "win32":
        command = ["taskkill", "/F", "/T", "/PID", str(pid)]
        subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
    else:
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a zombie
            os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    if at_work := int(["0", *sys.stdin][-1]):
        kill_tree(at_work)
    for _ in range(120):  # on Windows, a dying process or a virus scanner holds files for a while
        shutil.rmtree(folder := Path(sys.argv[1]), ignore_errors=True)
        if not folder.exists():
            break
        time.sleep(0.5)
