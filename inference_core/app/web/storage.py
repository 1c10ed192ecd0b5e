"""The private folder of uploads and results. Nothing stays in it longer than it is needed."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from inference_core.errors import InputError

UNCLAIMED_SECONDS = 30
RESULT_SECONDS = 8 * 3600  # for a page whose closing went unnoticed


@dataclass(frozen=True)
class Storage:
    root: Path
    _by_page: dict[str, Path] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for folder in (self.uploads, self.results, self.root / "at-work"):
            folder.mkdir(parents=True, exist_ok=True)

    @property
    def uploads(self) -> Path:
        """Gradio's own folder."""
        return self.root / "uploads"

    @property
    def results(self) -> Path:
        return self.root / "results"

    def is_upload(self, path: str) -> bool:
        return Path(path).is_absolute() and Path(path).resolve().parent.parent == self.uploads

    @contextmanager
    def claimed(self, upload: Path) -> Iterator[Path]:
        """The upload, alone in a folder that is deleted afterwards."""
        (folder := self.root / "at-work" / secrets.token_hex(8)).mkdir()
        try:
            try:
                file = upload.replace(folder / upload.name)
            except FileNotFoundError as error:
                raise InputError("The upload has been deleted. Drop the file again.") from error
            yield file
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def new_result(self, page: str) -> Path:
        """A folder that cannot be guessed, in place of the page's last one."""
        self.forget(page)
        self._by_page[page] = self.results / secrets.token_hex(16)
        self._by_page[page].mkdir()
        return self._by_page[page]

    def forget(self, page: str) -> None:
        if folder := self._by_page.pop(page, None):
            shutil.rmtree(folder, ignore_errors=True)

    def sweep(self) -> None:
        """Uploads that were broken off or never asked about, and old results."""
        for folder, seconds in ((self.uploads, UNCLAIMED_SECONDS), (self.results, RESULT_SECONDS)):
            for path in folder.glob("*"):
                with suppress(OSError):
                    if time.time() - path.stat().st_mtime > seconds:
                        shutil.rmtree(path) if path.is_dir() else path.unlink()
