"""One run of the command over its inputs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import typer

from inference_core.app.extras import require_extra
from inference_core.app.terminal import show_line, show_progress, show_record
from inference_core.errors import InputError
from inference_core.formats.folders import inputs_in
from inference_core.formats.recorded import is_recorded
from inference_core.progress import Progress
from inference_core.report.output_folder import output_folder
from inference_core.study.batches.batch import CORRECTIONS, Batch, Input
from inference_core.study.batches.job import Job, Workers
from inference_core.study.batches.processes import affordable_workers, in_processes

FEW_INPUTS = 3  # are done here sooner than workers start, and are shown in full


@dataclass(frozen=True)
class Run:
    job: Job
    as_json: bool
    out: Path | None
    workers: int | None = None
    scheduler: str | None = None

    def do_paths(self, paths: Iterable[str], each: bool) -> bool:
        with show_progress() as progress:
            progress("Looking for specimens", 0)
            inputs = [Input(found) for path in paths for found in self._inputs_at(path, each)]
        return self.do(inputs)

    def do(self, inputs: Sequence[Input]) -> bool:
        """Show and save each result or refusal. True unless one was refused."""
        caveats: dict[str, None] = {}  # the models', for a listing too short to repeat them

        def show(record: dict[str, Any]) -> None:
            if batch.total <= FEW_INPUTS or not self.out or self.as_json:
                return show_record(record, self.as_json)
            if record["status"] == "estimated":
                caveats[record["warnings"][0]] = None
            return show_line(record)

        if len(inputs) > FEW_INPUTS and not self.out:
            typer.echo("Without --out nothing is saved, and a stopped run starts afresh.", err=True)
        given = filter(None, map(self.job.options.get, CORRECTIONS))
        with (
            show_progress() as progress,
            self._workers(inputs, progress) as workers,
            output_folder(self.out, given) if self.out else nullcontext() as output,
        ):
            batch = Batch(self.job, output, show, progress)
            batch.run(inputs, workers)
        for caveat in caveats:
            typer.echo(caveat)
        if batch.total > FEW_INPUTS or batch.kept:
            typer.echo(self._summary(batch), err=True)
        return not batch.statuses["refused"]

    def _inputs_at(self, path: str, each: bool) -> Iterator[str]:
        folder = Path(path).expanduser()
        names_one_scan = any(map(self.job.options.get, ("series", *CORRECTIONS)))
        try:
            found = inputs_in(folder, each) if each or not names_one_scan else [folder]
        except (InputError, OSError):
            if each:
                raise
            found = [folder]  # a file, or else reading it gives a row with the cause
        return (path if place == folder else str(place) for place in found)

    def _workers(self, inputs: Sequence[Input], progress: Progress) -> AbstractContextManager[Workers | None]:
        if self.scheduler:
            require_extra("dask", "distributed")
            from inference_core.study.batches.cluster import cluster_workers

            return cluster_workers(self.scheduler, progress)
        are_numbers = all(is_recorded(Path(given.path)) for given in inputs)  # done before a worker starts
        if (len(inputs) <= FEW_INPUTS or are_numbers) and not self.workers:
            return nullcontext()
        is_heavy = self.job.options.get("segmenter") == "auto3dseg"  # takes every core, and much memory
        count = self.workers or (1 if is_heavy else affordable_workers(given.path for given in inputs))
        return nullcontext(partial(in_processes, count))

    def _summary(self, batch: Batch) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in sorted(batch.statuses.items()))
        kept = f"; {batch.kept} kept from an earlier run" if batch.kept else ""
        return f"{counts}{kept}." + (f" See {self.out / 'results.csv'}" if self.out else "")
