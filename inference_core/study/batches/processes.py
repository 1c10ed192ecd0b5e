"""Workers on this computer. Each has one task at a time, so a crash costs no other, and none outlives us."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import cast

from inference_core.errors import InputError
from inference_core.study.batches.job import Outcome, Task, ended_its_worker, perform_as_worker

WORKER_BYTES = 2_500_000_000  # for a CT
BYTES_PER_MESH_BYTE = 40  # of binary PLY, the tightest format
MAX_CUDA_WORKERS = 4  # they share the card's memory
_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
)


def affordable_workers(paths: Iterable[str]) -> int:
    # Imported here because a worker must set its threads before it loads any library.
    import joblib
    import psutil

    from inference_core.device import best_device
    from inference_core.formats.meshes import MESH_SUFFIXES

    meshes = (Path(path).expanduser() for path in paths if path.lower().endswith(MESH_SUFFIXES))
    largest = max((mesh.stat().st_size for mesh in filter(os.path.isfile, meshes)), default=0)
    each = max(WORKER_BYTES, BYTES_PER_MESH_BYTE * largest)
    count: int = min(joblib.cpu_count(), psutil.virtual_memory().available // each)
    return max(1, min(count, MAX_CUDA_WORKERS) if best_device().type == "cuda" else count)


def in_processes(count: int, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
    import joblib

    threads = max(1, joblib.cpu_count() // count)
    idle, busy = list[_Worker](), dict[object, tuple[_Worker, Task, bool]]()

    def hand_out(task: Task, is_second_try: bool = False) -> None:
        worker = idle.pop() if idle and not is_second_try else _Worker(threads)
        busy[worker.pipe] = worker, task, is_second_try
        with suppress(OSError):  # if it has died, that shows when we listen
            worker.pipe.send(task)

    try:
        while True:
            while len(busy) < count and (waiting := next(tasks, None)):
                hand_out(waiting)
            if not busy:
                return
            ready = wait([worker.pipe for worker, _, _ in busy.values()])[0]
            worker, task, is_second_try = busy[ready]
            outcome = worker.receive()
            del busy[ready]
            if isinstance(outcome, Outcome):
                idle.append(worker)
                yield task, outcome
                continue
            worker.end()
            if outcome is not None:
                raise outcome
            if is_second_try:
                yield task, ended_its_worker(task)
            else:
                hand_out(task, is_second_try=True)
    finally:
        for worker in [*idle, *(worker for worker, _, _ in busy.values())]:
            worker.end()


class _Worker:
    def __init__(self, threads: int) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit CUDA and locked threads
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, threads), daemon=True)
        self._process.start()
        theirs.close()
        try:
            self.pipe.recv_bytes()  # from here on, its death is its task's doing
        except EOFError as error:
            raise InputError("A worker process could not start: see its message above.") from error

    def receive(self) -> Outcome | Exception | None:
        """None if it has died."""
        try:
            return cast(Outcome | Exception, self.pipe.recv())
        except (EOFError, OSError):
            return None

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection, threads: int) -> None:
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, str(threads)))  # before any library is imported
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        pipe.send_bytes(b"started")
        while task := pipe.recv():
            try:
                pipe.send(perform_as_worker(task))
            except Exception as error:
                pipe.send(error)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
