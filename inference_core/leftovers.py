"""What a killed process could leave behind: working folders, and half a file."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4


def write_whole(path: Path, content: bytes) -> None:
    unfinished = path.with_name(f".{path.name}.{uuid4().hex[:8]}.part")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def remove_abandoned(parent: Path, prefix: str, idle_seconds: float) -> None:
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):  # another user's, or just removed by its owner
            if all(time.time() - path.stat().st_mtime > idle_seconds for path in [folder, *folder.iterdir()]):
                shutil.rmtree(folder)
