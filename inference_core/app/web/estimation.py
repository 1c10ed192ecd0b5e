"""From an upload to what the page shows."""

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
from inference_core.pipeline import estimate
from inference_core.progress import Progress
from inference_core.report.case_report import render_report
from inference_core.report.pictures import Pictures
from inference_core.report.sign_off import SignOff
from inference_core.report.web_views import painted_jaw, render_measurements, render_refusal, render_verdict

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
    verdict: str = ""  # HTML, as are the measurements
    measurements: str = ""
    jaw: Path | None = None
    report: Path | None = None


def estimate_upload(
    storage: Storage,
    upload: Path,
    page: str,
    options: Mapping[str, Any],
    sign_off: SignOff,
    progress: Progress,
) -> Shown:
    folder = storage.new_result(page)
    jaw, report, file = folder / "mandible.glb", folder / "report.html", upload
    progress("Waiting for another estimate", 0)
    try:
        with storage.claimed(upload) as file, _ONE_AT_A_TIME:
            if detached_data(file):  # it could name any file on this computer
                raise InputError("The file is only a header. Save the image as one .nrrd or .nii.gz file.")
            result = estimate(file, **options, progress=progress)
            progress("Writing the report", 0)
            report.write_bytes(render_report(result, Pictures(result), sign_off))
            jaw.write_bytes(painted_jaw(result))
    except Exception as error:
        reason = describe_failure(error).replace(f"{file.parent}{os.sep}", "")
        for option, words in _IN_THE_PAGES_WORDS.items():
            reason = reason.replace(option, words)
        return Shown(render_refusal(file.name, reason))
    finally:
        gc.collect()  # the scan is held in cycles
    return Shown(render_verdict(result, file.name), render_measurements(result), jaw, report)
