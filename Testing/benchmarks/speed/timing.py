"""The time and memory of a whole process, with those that it starts."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

POLL_SECONDS = 0.1
# Importing our package sets the first, which a plain script must not inherit. An installation has bytecode.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("THP_MEM_ALLOC_ENABLE", "PYTHONDONTWRITEBYTECODE")
}


class Timed(NamedTuple):
    seconds: float
    gigabytes: float  # the sum of its processes' peaks
    output: str

    @property
    def record(self):
        return json.loads(self.output.splitlines()[-1])

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.1f} GB"


def timed(module, *arguments):
    line, peaks = [sys.executable, "-m", module, *map(str, arguments)], {}
    with tempfile.TemporaryFile("w+") as errors, ThreadPoolExecutor(1) as waiter:
        start = time.perf_counter()
        process = psutil.Popen(line, stdout=subprocess.PIPE, stderr=errors, text=True, env=ENVIRONMENT)
        ended = waiter.submit(lambda: (process.communicate()[0], time.perf_counter() - start))
        while not wait([ended], POLL_SECONDS).done:
            peaks |= peak_gigabytes(process)
        output, seconds = ended.result()
        errors.seek(0)
        assert process.returncode == 0, f"{output[-2000:]}{errors.read()[-2000:]}"
    return Timed(seconds, sum(peaks.values()), output)


def peak_gigabytes(process):
    """By process. `getrusage` would count the memory of the benchmark, from which they were forked."""
    peaks = {}
    with suppress(psutil.Error, OSError, TypeError):  # one has just ended
        for each in [process, *process.children(recursive=True)]:
            peaks[each.pid] = int(
                re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{each.pid}/status").read_text())[1]
            )
    return {pid: kilobytes * 1024 / 1e9 for pid, kilobytes in peaks.items()}


def in_turns(first, second, rounds):
    """The median run of each. They alternate, so that a busy spell slows both."""
    runs = zip(*[(timed(*first), timed(*second)) for _ in range(rounds)], strict=True)
    return [sorted(of_one)[rounds // 2] for of_one in runs]
