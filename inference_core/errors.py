"""The exceptions and the warning that callers are expected to handle."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """A refusal. The message says what is wrong with the input and what to do."""


class DamagedFileError(InputError):
    """Its message names a file, and file names often hold the patient's: keep it out of results."""


class CheckWarning(UserWarning):
    """Something about a segmentation that its user should check."""


def describe_failure(error: Exception) -> str:
    is_refusal = isinstance(error, InputError)
    return str(error) if is_refusal else f"It could not be processed. {type(error).__name__}: {error}"


@contextmanager
def refusing_unreadable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
