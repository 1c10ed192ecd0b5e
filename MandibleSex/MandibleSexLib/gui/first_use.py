"""What must be asked before the first estimate: packages, Auto3DSeg's weights, and a slow run."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from inference_core.report.presentation import describe_installation
from inference_core.segmentation import auto3dseg_store
from MandibleSexLib import dependencies
from MandibleSexLib.gui import dialogs
from MandibleSexLib.settings import Settings
from MandibleSexLib.steps import Steps
from MandibleSexLib.worker import WorkerError

DOWNLOAD, WHEELS = "Download and install", "From a folder of wheels…"
FETCH, ZIP = f"Download ({auto3dseg_store.DOWNLOAD_MB} MB)", "Choose its zip…"
BUILT_IN, ANYWAY = "Use the built-in segmenter", "Run Auto3DSeg anyway"


class FirstUse:
    def __init__(self) -> None:
        self.device: str | None = None

    def installing(self) -> Steps[None]:
        """Raises `Cancelled` if packages are missing and the user declines them."""
        if not (missing := dependencies.missing_packages()):
            return
        question = (
            f"Mandible Sex needs these Python packages: {', '.join(needed.name for needed in missing)}.\n\n"
            "Install them into Slicer? This is done once, and can take several minutes and gigabytes."
        )
        is_offline = dialogs.ask(question, DOWNLOAD, WHEELS) == WHEELS
        yield from dependencies.installing(dialogs.choose_folder("Folder of wheels") if is_offline else None)

    def checking(self) -> Steps[dict[str, Any]]:
        found = yield from dependencies.checking()
        self.device = found["device"]
        return found

    def finding_device(self) -> Steps[None]:
        with suppress(WorkerError):  # an estimate will give the cause
            if not dependencies.missing_packages():
                yield from self.checking()

    def agreeing_on_auto3dseg(self, settings: Settings) -> Steps[Settings]:
        """If Auto3DSeg is kept, the user has agreed to any download."""
        if self.device is None and (found := (yield from self.checking()))["problems"]:
            raise WorkerError(" ".join(describe_installation(found)))
        slow = _slow_run(settings) if self.device == "CPU" else ""
        if settings.weights and Path(settings.weights).exists():
            weights = settings.weights
        elif auto3dseg_store.is_installed():
            weights = ""
        else:
            return replace(settings, **_ask_for_weights(slow))
        is_declined = slow and dialogs.ask(slow, BUILT_IN, ANYWAY) == BUILT_IN
        return replace(settings, segmenter="builtin" if is_declined else "auto3dseg", weights=weights)


def _slow_run(settings: Settings) -> str:
    duration = "over an hour" if settings.whole_head else "ten minutes or more"
    return (
        f"No NVIDIA graphics card is available, so Auto3DSeg can take {duration} for each scan. "
        "The built-in segmenter takes seconds."
    )


def _ask_for_weights(slow: str) -> dict[str, Any]:
    question = (
        f"Auto3DSeg is not on this computer yet. It is a download of {auto3dseg_store.DOWNLOAD_MB} MB from "
        f"GitHub. The scan never leaves this computer.\n\n{slow}"
    )
    answer = dialogs.ask(question.strip(), *((BUILT_IN, FETCH, ZIP) if slow else (FETCH, ZIP, BUILT_IN)))
    if answer == ZIP:
        return {"weights": str(dialogs.choose_file(f"{auto3dseg_store.MODEL_ID}.zip", "Zip files (*.zip)"))}
    return {"segmenter": "builtin"} if answer == BUILT_IN else {"weights": ""}
