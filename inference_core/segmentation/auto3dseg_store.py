"""Where the Auto3DSeg weights live, and their download. Slicer's own process imports this: keep it light."""

import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from inference_core.errors import InputError
from inference_core.leftovers import remove_abandoned
from inference_core.progress import Progress, silent

MODEL_ID = "whole-head-05mm-v1.0.1"
URL = f"https://github.com/lassoan/SlicerMONAIAuto3DSeg/releases/download/Models/{MODEL_ID}.zip"
ZIP_SHA256 = "2d82b035dc90d9ae7b95a4c6f296da8d758776f374219e1ec3c052bf3cc50f85"
CHECKPOINT_SHA256 = "facb15e72d5c3b1d70c2d58e6a0d0583ae8a50edb1f816ae4bdb34f0442a0784"
DOWNLOAD_MB = 323
_STAGING = ".download-"


def model_folder() -> Path:
    """Shared with the MONAIAuto3DSeg extension."""
    return Path.home() / ".MONAIAuto3DSeg" / "models" / MODEL_ID


def is_installed() -> bool:
    return any((table.parent / "model.pt").is_file() for table in model_folder().rglob("labels.csv"))


def download_auto3dseg(progress: Progress = silent, url: str = URL, sha256: str = ZIP_SHA256) -> Path:
    """Fetch the weights unless they are there. The folder appears whole and verified, or not at all."""
    import pooch

    folder = model_folder()
    if is_installed():
        return folder
    pooch.get_logger().setLevel("WARNING")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(folder.parent, _STAGING, idle_seconds=300)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=_STAGING) as staging:
            downloader = pooch.HTTPDownloader(progressbar=_Bar(progress), chunk_size=1 << 20, timeout=60)
            archive = pooch.retrieve(url, f"sha256:{sha256}", "model.zip", staging, downloader=downloader)
            with zipfile.ZipFile(archive) as contents:
                contents.extractall(Path(staging, MODEL_ID))
            if folder.exists():  # an unfinished copy, which goes with the staging folder
                folder.rename(Path(staging, "unfinished"))
            Path(staging, MODEL_ID).rename(folder)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The Auto3DSeg download failed ({error}). "
            f"Try again, or fetch {url} elsewhere and name it with --weights."
        ) from error
    return folder


@dataclass
class _Bar:
    """The part of tqdm's interface that pooch uses."""

    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress("Downloading Auto3DSeg", min(self.done / (self.total or DOWNLOAD_MB * 1e6), 1.0))

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
