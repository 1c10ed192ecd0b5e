"""Working folders that a killed process could not remove."""

import shutil
import time
from contextlib import suppress
from pathlib import Path


def remove_abandoned(parent: Path, prefix: str, idle_seconds: float) -> None:
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):  # another user's, or just removed by its owner
            if all(time.time() - path.stat().st_mtime > idle_seconds for path in [folder, *folder.iterdir()]):
                shutil.rmtree(folder)
