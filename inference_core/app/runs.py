"""One run of the command over its specimens."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from inference_core import pipeline
from inference_core.app.terminal import show_progress, show_record
from inference_core.errors import InputError
from inference_core.formats.specimens import Source
from inference_core.report.output_folder import OutputFolder
from inference_core.results import refusal_record


class Run:
    def __init__(self, as_json: bool, out: Path | None, extra_warnings: tuple[str, ...] = ()) -> None:
        self._as_json = as_json
        self._output = OutputFolder(out) if out else None
        self._extra_warnings = extra_warnings

    def estimate(self, name: str, source: Source, options: Mapping[str, Any]) -> bool:
        """Show and save one specimen's result or refusal. True if it was estimated."""
        with show_progress() as progress:
            try:
                estimate = pipeline.estimate(source, progress=progress, **options)
                estimate = replace(estimate, warnings=self._extra_warnings + estimate.warnings)
                record = estimate.record(name)
            except InputError as error:
                estimate, record = None, refusal_record(name, str(error))
            if self._output:
                progress("Saving", 0)
                record["folder"] = str(self._output.add(Path(name), record, estimate))
        show_record(record, self._as_json)
        return estimate is not None
