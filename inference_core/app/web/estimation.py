"""From an upload or a form to what the page shows."""

import gc
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inference_core.app.web.storage import Storage
from inference_core.errors import InputError, describe_failure
from inference_core.formats.images import detached_data
from inference_core.formats.recorded import Recorded, is_recorded, read_recorded
from inference_core.formats.specimens import Input
from inference_core.pipeline import estimate
from inference_core.progress import Progress
from inference_core.report import web_views
from inference_core.report.case_report import render_report
from inference_core.report.pictures import Pictures
from inference_core.report.results_table import write_table
from inference_core.report.rows import FIRST_COLUMNS, flatten
from inference_core.report.sign_off import SignOff
from inference_core.results import refusal_record

TYPED = "Typed values"
_ONE_AT_A_TIME = threading.Lock()  # an estimate takes every core
_IN_THE_PAGES_WORDS = {
    "--label NAME": "Settings > Label",
    "--label": "Settings > Label",
    "--units": "Settings > Units",
    "--series": "Settings > Series",
    ", or take each in turn from find_specimens": "",
}


@dataclass(frozen=True)
class Shown:
    verdict: str = ""  # HTML, as are the details
    details: str = ""
    jaw: Path | None = None
    report: Path | None = None
    sheet: Path | None = None


@dataclass(frozen=True)
class Estimation:
    folder: Path  # for the files that the page offers
    options: Mapping[str, Any]
    sign_off: SignOff
    progress: Progress

    def of_upload(self, storage: Storage, upload: Path) -> Shown:
        file = upload
        self.progress("Waiting for another estimate", 0)
        try:
            with storage.claimed(upload) as file, _ONE_AT_A_TIME:
                if detached_data(file):  # it could name any file on this computer
                    raise InputError(
                        "The file is only a header. Save the image as one .nrrd or .nii.gz file."
                    )
                specimens = read_recorded(file) if is_recorded(file) else {}
                if len(specimens) > 1:
                    return self._of_several(specimens, file.name)
                return self._of_one(next(iter(specimens.values()), file), file.name)
        except Exception as error:
            reason = _reason(error).replace(f"{file.parent}{os.sep}", "")
            return Shown(web_views.render_refusal(file.name, reason))
        finally:
            gc.collect()  # the scan is held in cycles

    def of_form(self, typed: Mapping[str, str]) -> Shown:
        try:
            with _ONE_AT_A_TIME:
                return self._of_one(typed, TYPED)
        except Exception as error:
            return Shown(web_views.render_refusal(TYPED, _reason(error)))

    def _of_one(self, source: Input, name: str) -> Shown:
        result = estimate(source, **self.options, progress=self.progress)
        self.progress("Writing the report", 0)
        jaw, report, record = None, self.folder / "report.html", result.record(name)
        report.write_bytes(render_report(result, Pictures(result), self.sign_off))
        if result.aligned is not None:
            (jaw := self.folder / "mandible.glb").write_bytes(web_views.painted_jaw(result))
        details = web_views.render_measurements(record, has_surface=jaw is not None)
        return Shown(web_views.render_verdict(record), details, jaw, report, self._sheet([record]))

    def _of_several(self, specimens: Mapping[str, Recorded], title: str) -> Shown:
        records: list[dict[str, Any]] = []
        for name, specimen in specimens.items():
            self.progress("Estimating", len(records) / len(specimens))
            try:
                records.append(estimate(specimen, **self.options).record(name))
            except InputError as error:
                records.append(refusal_record(name, _reason(error)))
        summary, listing = web_views.render_summary(title, records), web_views.render_listing(records)
        return Shown(summary, listing, sheet=self._sheet(records))

    def _sheet(self, records: list[dict[str, Any]]) -> Path:
        first = [column for column in FIRST_COLUMNS if column != "folder"]
        write_table(list(map(flatten, records)), path := self.folder / "results.csv", first)
        return path


def _reason(error: Exception) -> str:
    reason = describe_failure(error)
    for option, words in _IN_THE_PAGES_WORDS.items():
        reason = reason.replace(option, words)
    return reason
