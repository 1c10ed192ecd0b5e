"""Which release this is, and exactly which code."""

import hashlib
from functools import cache
from pathlib import Path

__version__ = "0.1.0"


@cache
def code_digest(patterns: tuple[str, ...] = ("**/*.py", "**/*.html", "**/*.safetensors")) -> str:
    """Of the package's own files."""
    digest, root = hashlib.sha256(), Path(__file__).parent
    for file in sorted(file for pattern in patterns for file in root.glob(pattern)):
        digest.update(file.read_bytes())
    return digest.hexdigest()
