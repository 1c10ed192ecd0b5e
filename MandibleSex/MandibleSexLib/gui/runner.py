"""Runs one piece of work at a time, a step between each of Qt's events."""

from collections.abc import Callable

import qt

from MandibleSexLib.steps import PAUSE_SECONDS, Steps


class Runner:
    def __init__(
        self, on_progress: Callable[[str, float], None], on_end: Callable[[Exception | None], None]
    ) -> None:
        self._on_progress, self._on_end = on_progress, on_end
        self._steps: Steps[None] | None = None
        self._is_stepping = self._must_stop = False
        # Started anew after each step, so that a step which opens a dialog is not entered twice.
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.setInterval(int(PAUSE_SECONDS * 1000))
        self._timer.connect("timeout()", self._step)

    @property
    def is_busy(self) -> bool:
        return self._steps is not None

    def start(self, steps: Steps[None]) -> None:
        self._steps, self._must_stop = steps, False
        self._timer.start()

    def stop(self) -> None:
        self._must_stop = True
        if self._steps and not self._is_stepping:
            self._timer.stop()
            self._step()

    def _step(self) -> None:
        assert self._steps
        failure, self._is_stepping = None, True
        try:
            if not self._must_stop:
                self._on_progress(*next(self._steps))
            if not self._must_stop:
                self._timer.start()
                return
            self._steps.close()
        except StopIteration:
            pass
        except Exception as error:
            failure = error
        finally:
            self._is_stepping = False
        self._steps = None
        self._on_end(failure)
