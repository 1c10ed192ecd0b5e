"""One run of the command over its specimens."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from inference_core.app.terminal import show_progress, show_record
from inference_core.errors import InputError
from inference_core.formats.folders import inputs_in
from inference_core.formats.specimens import find_specimens, specimen_name
from inference_core.report.output_folder import OutputFolder
from inference_core.results import Measured, refusal_record


@dataclass(frozen=True)
class Run:
    job: Callable[..., Measured]  # given a source and `progress`
    as_json: bool
    output: OutputFolder | None
    kind: str = ""  # keeps its saved results apart from those of another job on the same input
    extra_warnings: tuple[str, ...] = ()
    place: str = ""  # among many inputs: it starts each stage's name

    def do_each_in(self, folder: str, series: str | None) -> bool:
        paths = inputs_in(Path(folder).expanduser())
        done = [
            replace(self, place=f"{number} of {len(paths)}: ").do_all_in(str(path), series)
            for number, path in enumerate(paths, 1)
        ]
        return all(done)

    def do_all_in(self, path: str, series: str | None) -> bool:
        """True if no specimen in the file or folder was refused."""
        try:
            with show_progress(self.place) as progress:
                progress("Looking for specimens", 0)
                specimens = find_specimens(path, series)
        except InputError as error:
            self._report(path, refusal_record(specimen_name(path, series), str(error)), None)
            return False
        done = [self.do(path, name, source) for name, source in specimens.items()]
        return all(done)

    def do(self, path: str, name: str, source: object) -> bool:
        """Show and save one specimen's result or refusal. True unless it was refused."""
        with show_progress(self.place) as progress:
            try:
                result = self.job(source, progress=progress)
                result = replace(result, warnings=self.extra_warnings + result.warnings)
                record = result.record(name)
            except InputError as error:
                result, record = None, refusal_record(name, str(error))
        self._report(path, record, result)
        return result is not None

    def _report(self, path: str, record: dict[str, Any], result: Measured | None) -> None:
        if self.output:
            with show_progress(self.place) as progress:
                progress("Saving", 0)
                part = record["input"].removeprefix(path) + self.kind
                record["folder"] = str(self.output.add(Path(path), record, result, part))
        show_record(record, self.as_json)
