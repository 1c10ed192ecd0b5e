"""What a killed process could leave behind: working folders, and half a file."""

import multiprocessing
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` once it is whole."""
    unfinished = path.with_name(f".{path.name}.{uuid4().hex[:8]}.part")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as unfinished:
        unfinished.write_bytes(content)


@contextmanager
def owned_folder(parent: Path, prefix: str, mode: int = 0o777) -> Iterator[Path]:
    """A new folder, deleted afterwards. Those that killed processes left are deleted first."""
    from filelock import FileLock

    def remove(folder: Path) -> None:
        with suppress(OSError), FileLock(lock := Path(f"{folder}.lock"), blocking=False):
            shutil.rmtree(folder, ignore_errors=True)
            lock.unlink()

    for name in {path.name.removesuffix(".lock") for path in parent.glob(f"{prefix}*")}:
        remove(parent / name)  # unless its owner lives, and so holds the lock
    own = parent / f"{prefix}{uuid4().hex[:12]}"
    try:
        with FileLock(f"{own}.lock"):
            own.mkdir(mode)
            yield own
    finally:
        remove(own)


def remove_even_if_killed(folder: Path) -> None:
    """Start a process that deletes the folder when this one ends."""
    multiprocessing.get_context("spawn").Process(
        target=_remove_after_parent, args=(folder,), daemon=True
    ).start()


def _remove_after_parent(folder: Path) -> None:
    if sys.platform != "win32":
        os.setsid()  # out of reach of what ends the parent's whole group
    if parent := multiprocessing.parent_process():
        parent.join()
    shutil.rmtree(folder, ignore_errors=True)
    Path(f"{folder}.lock").unlink(missing_ok=True)


def remove_abandoned(parent: Path, prefix: str, idle_seconds: float) -> None:
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):  # another user's, or just removed by its owner
            if all(time.time() - path.stat().st_mtime > idle_seconds for path in [folder, *folder.iterdir()]):
                shutil.rmtree(folder)
