"""Long work as a generator of short steps, so that a panel can run it between events and stop it."""

import time
from collections.abc import Generator
from contextlib import closing

from inference_core.progress import Progress, silent

type Steps[T] = Generator[tuple[str, float], None, T]
"""Yields its stage and the share of that stage that is done. Closing it ends the work and cleans up."""

PAUSE_SECONDS = 0.02


def finish[T](steps: Steps[T], progress: Progress = silent) -> T:
    """Block until the result."""
    with closing(steps):
        last = None
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                result: T = end.value
                return result
            if step == last:
                time.sleep(PAUSE_SECONDS)
            else:
                progress(*(last := step))
