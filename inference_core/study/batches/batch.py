"""The course of a run: skip what is done, hand out the rest, save each result, and report in order."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inference_core.errors import InputError
from inference_core.formats.specimens import specimen_name
from inference_core.formats.stamps import stamp
from inference_core.progress import Progress, within
from inference_core.report.output_folder import OutputFolder, Slot, read_record
from inference_core.segmentation.auto3dseg_store import model_folder
from inference_core.study.batches.job import (
    InFile,
    Job,
    Outcome,
    Task,
    Workers,
    perform,
    refusal,
    specimens_in,
)

CORRECTIONS = ("landmarks", "draft", "scan")


@dataclass(frozen=True)
class Input:
    path: str  # as the user gave it
    name: str = ""
    content: Any = None  # typed values or an image, for which the path is a mere title


@dataclass
class Batch:
    job: Job
    output: OutputFolder | None
    show: Callable[[dict[str, Any]], None]  # is given each record, in the inputs' order
    progress: Progress
    statuses: Counter[str] = field(default_factory=Counter)
    kept: int = 0
    total: int = 0  # it grows as inputs turn out to hold several specimens
    _begun: int = 0
    _at_work: dict[int, tuple[Slot, str | None]] = field(default_factory=dict)
    _early: dict[int, tuple[dict[str, Any], Path | None]] = field(default_factory=dict)

    def run(self, inputs: Sequence[Input], workers: Workers | None = None) -> None:
        """Without `workers`, in this process."""
        self.total = len(inputs)
        self._report_progress()
        for task, outcome in (workers or self._here)(self._tasks(inputs)):
            self._save(task.number, outcome)

    def _here(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        for task in tasks:
            place = within(f"{task.number + 1} of {self.total}", self.progress)
            yield task, perform(task, place if self.total > 1 else self.progress)

    def _tasks(self, inputs: Sequence[Input]) -> Iterator[Task]:
        recipe = self._recipe()
        for given in inputs:
            if given.content is None:
                yield from self._tasks_in(given.path, recipe)
            else:
                yield self._task(given.path, given.name, given.content, None)

    def _tasks_in(self, given: str, recipe: str | None) -> Iterator[Task]:
        path, series = Path(given).expanduser().absolute(), self.job.options.get("series")
        stamped = stamp(path)
        made_from = recipe and stamped and hashlib.sha256(f"{recipe}{stamped}".encode()).hexdigest()
        if self._keep(given, specimen_name(given, series), made_from):  # without reading a header
            return
        try:
            names = [given + name.removeprefix(str(path)) for name in specimens_in(path, stamped, series)]
        except InputError as error:
            self._refuse(given, refusal(specimen_name(given, series), error), is_out_of_reach=not stamped)
            return
        self.total += len(names) - 1
        for patient, name in enumerate(names):
            if not self._keep(given, name, made_from):
                yield self._task(given, name, InFile(path, stamped, patient), made_from)

    def _refuse(self, path: str, outcome: Outcome, is_out_of_reach: bool) -> None:
        """An unplugged drive must not cost the results that were made from it."""
        slot, folder = self._slot(path, outcome.record["input"]), None
        if self.output and not (is_out_of_reach and self.output.has(slot)):
            folder = self.output.add(slot, outcome.record, None, None)
        self._finish(self._next_number(), outcome.record, folder)

    def _recipe(self) -> str | None:
        """None if no earlier result may stand for this job's."""
        options = self.job.options
        if any(map(options.get, CORRECTIONS)):
            return None
        weights = options.get("segmenter") == "auto3dseg" and stamp(options["weights"] or model_folder())
        return f"{self.job.describe()}{weights}"

    def _keep(self, path: str, name: str, made_from: str | None) -> bool:
        if not (self.output and made_from and (kept := self.output.kept(self._slot(path, name), made_from))):
            return False
        self.kept += 1
        self._finish(self._next_number(), {"input": name}, kept)
        return True

    def _task(self, path: str, name: str, source: Any, made_from: str | None) -> Task:
        self._at_work[number := self._next_number()] = self._slot(path, name), made_from
        return Task(number, name, source, self.job, self.output.staging if self.output else None)

    def _slot(self, path: str, name: str) -> Slot:
        kind = "" if self.job.function == "estimate" else self.job.function
        return Slot.of(Path(path).expanduser(), name.removeprefix(path) + kind)

    def _next_number(self) -> int:
        self._begun += 1
        return self._begun - 1

    def _save(self, number: int, outcome: Outcome) -> None:
        slot, made_from = self._at_work.pop(number)
        folder = None
        if self.output:
            folder = self.output.add(
                slot, outcome.record, outcome.staged, made_from if outcome.is_final else None
            )
        self._finish(number, outcome.record, folder)

    def _finish(self, number: int, record: dict[str, Any], folder: Path | None) -> None:
        # Thousands may wait behind one slow specimen, so what is saved is read again in its turn.
        self._early[number] = {"input": record["input"]} if folder else record, folder
        while self.statuses.total() in self._early:
            record, folder = self._early.pop(self.statuses.total())
            if self.output and folder:
                record = read_record(folder) | record | {"folder": str(folder)}
                self.output.add_row(record, folder)
            self.statuses[record["status"]] += 1
            self.show(record)
        self._report_progress()

    def _report_progress(self) -> None:
        if self.total > 1:
            done = self.statuses.total() + len(self._early)
            self.progress(f"{done} of {self.total} done", done / self.total)
