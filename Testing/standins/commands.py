"""Programs run as a user runs them, each in a process of its own."""

import csv
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def started(module, *arguments, **options):
    """Whatever it started is ended with it."""
    process = psutil.Popen([sys.executable, "-m", module, *map(str, arguments)], text=True, **options)
    with process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [*process.children(recursive=True), process]:
                    each.kill()


def command(*arguments, **options):
    return started("inference_core", *arguments, stdout=subprocess.PIPE, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def read_table(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
