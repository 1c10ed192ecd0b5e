"""Whether an input has changed, told without reading it: an archive may hold terabytes."""

import hashlib
from pathlib import Path

from inference_core.errors import InputError
from inference_core.formats.specimens import files_of


def stamp(path: Path) -> str | None:
    """Of its files' names, sizes and times. None where they cannot all be seen."""
    digest = hashlib.sha256()
    try:
        for file in sorted(files_of(path)):
            # That table is our own, where the results are saved beside the scan.
            if file.name != "results.csv" or file == path:
                facts = file.stat()
                digest.update(
                    ascii([file.name, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns]).encode()
                )
    except (OSError, InputError):
        return None
    return digest.hexdigest()
