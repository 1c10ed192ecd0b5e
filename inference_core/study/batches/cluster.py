"""Workers of a Dask cluster. They are sent paths, and must see the same files at the same places."""

import logging
import pickle
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, wait

from inference_core.errors import InputError
from inference_core.progress import Progress
from inference_core.study.batches.job import Outcome, Task, Workers, ended_its_worker, perform_as_worker

CONNECT_SECONDS = 15
POLL_SECONDS = 2
TASKS_FOR_EACH_THREAD = 2  # so that none waits for us


@contextmanager
def cluster_workers(address: str, progress: Progress) -> Iterator[Workers]:
    progress("Connecting to the scheduler", 0)
    for library in ("distributed", "tornado"):
        logging.getLogger(library).setLevel(logging.CRITICAL)  # their tracebacks would bury our message
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error
    with client:
        yield partial(_on_cluster, client, progress)


def _on_cluster(client: Client, progress: Progress, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
    """The scheduler gives a lost worker's tasks to another."""
    at_work: dict[Any, Task] = {}
    while True:
        threads = _threads(client)
        while len(at_work) < TASKS_FOR_EACH_THREAD * max(threads, 1) and (task := next(tasks, None)):
            at_work[_submit(client, task)] = task
        if not at_work:
            return
        if not threads:
            progress("Waiting for a Dask worker", 0)
        with suppress(TimeoutError, CancelledError):
            wait(list(at_work), POLL_SECONDS, "FIRST_COMPLETED")
        for future in [future for future in at_work if future.done()]:
            task = at_work.pop(future)
            yield task, _outcome(future, task)
            future.release()


def _submit(client: Client, task: Task) -> Any:
    """Packed, so that the scheduler needs none of our code, and a worker without it says so and lives."""
    packed = pickle.dumps(partial(_perform, task))
    return client.submit(lambda: pickle.loads(packed)(), pure=False, priority=-task.number)


def _threads(client: Client) -> int:
    try:
        return sum(client.nthreads().values())
    except Exception as error:  # what a closed client raises depends on how far it has closed
        raise _lost() from error


def _outcome(future: Any, task: Task) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except KilledWorker:
        return ended_its_worker(task)
    except CancelledError as error:
        raise _lost() from error
    except (ImportError, OSError) as error:
        raise InputError(
            f"A worker failed ({error}). Each needs MandibleSex, and --out and the inputs at the same paths."
        ) from error
    return outcome


def _lost() -> InputError:
    return InputError("The Dask scheduler was lost. The same command goes on from here.")


def _perform(task: Task) -> Outcome:
    # The DICOM reader's own filter does not hold among threads, and warnings can quote tags.
    warnings.filterwarnings("ignore", module="pydicom")
    return perform_as_worker(task)
