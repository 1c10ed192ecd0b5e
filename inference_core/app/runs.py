"""One run of the command over its specimens."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from inference_core import pipeline
from inference_core.app.terminal import show_progress, show_record
from inference_core.errors import InputError
from inference_core.formats.specimens import Source, find_specimens, specimen_name
from inference_core.report.output_folder import OutputFolder
from inference_core.results import Estimate, refusal_record


class Run:
    def __init__(self, as_json: bool, out: Path | None, extra_warnings: tuple[str, ...] = ()) -> None:
        self._as_json = as_json
        self._output = OutputFolder(out) if out else None
        self._extra_warnings = extra_warnings

    def estimate_all_in(self, path: str, series: str | None, options: Mapping[str, Any]) -> bool:
        """True if every specimen in the file or folder was estimated."""
        try:
            with show_progress() as progress:
                progress("Looking for specimens", 0)
                specimens = find_specimens(path, series)
        except InputError as error:
            self._report(path, refusal_record(specimen_name(path, series), str(error)), None)
            return False
        estimated = [self.estimate(path, name, source, options) for name, source in specimens.items()]
        return all(estimated)

    def estimate(self, path: str, name: str, source: Source, options: Mapping[str, Any]) -> bool:
        """Show and save one specimen's result or refusal. True if it was estimated."""
        with show_progress() as progress:
            try:
                estimate = pipeline.estimate(source, progress=progress, **options)
                estimate = replace(estimate, warnings=self._extra_warnings + estimate.warnings)
                record = estimate.record(name)
            except InputError as error:
                estimate, record = None, refusal_record(name, str(error))
        self._report(path, record, estimate)
        return estimate is not None

    def _report(self, path: str, record: dict[str, Any], estimate: Estimate | None) -> None:
        if self._output:
            with show_progress() as progress:
                progress("Saving", 0)
                part = record["input"].removeprefix(path)
                record["folder"] = str(self._output.add(Path(path), record, estimate, part))
        show_record(record, self._as_json)
