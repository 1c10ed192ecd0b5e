"""What is done to each specimen, in a form that can be sent to another process. Importing it is quick."""

import gc
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from uuid import uuid4

import inference_core
from inference_core.errors import DamagedFileError, InputError, describe_failure
from inference_core.progress import Progress, silent
from inference_core.report.sign_off import SignOff
from inference_core.version import code_digest

if TYPE_CHECKING:
    from inference_core.formats.recorded import Recorded
    from inference_core.formats.specimens import Input, Source
    from inference_core.methods.model import Model


@dataclass(frozen=True)
class Job:
    function: Literal["estimate", "measure"]
    options: Mapping[str, Any] = field(default_factory=dict)  # of that function; paths are absolute
    model: tuple[Path, str | None] | None = None  # its file and SHA-256; None for the shipped ones
    sign_off: SignOff = field(default_factory=SignOff)
    extra_warnings: tuple[str, ...] = ()
    code: str = field(default_factory=code_digest)

    def describe(self) -> str:
        """All that decides a result, besides the input."""
        return json.dumps(asdict(self) | {"model": self.model and self.model[1]}, default=str, sort_keys=True)


@dataclass(frozen=True)
class InFile:
    path: Path  # absolute
    stamp: str | None
    patient: int = 0


@dataclass(frozen=True)
class Task:
    number: int
    name: str
    source: "InFile | Input"
    job: Job
    staging: Path | None  # None if no files are wanted


@dataclass(frozen=True)
class Outcome:
    record: dict[str, Any]
    staged: Path | None = None  # the folder of its files
    is_final: bool = True  # False where another try might go better


Workers = Callable[[Iterator[Task]], Iterator[tuple[Task, Outcome]]]
"""Takes a task only when it has room for one, and gives each outcome as it comes."""


def perform(task: Task, progress: Progress = silent) -> Outcome:
    """Raises only what would spoil every other task too."""
    from inference_core.report.specimen_files import write_specimen_files

    job = task.job
    if job.code != code_digest():
        raise InputError(
            "A worker has another version of MandibleSex. Install the same on all, and restart them."
        )
    options = {**job.options, "model": _model(*job.model)} if job.model else job.options
    try:
        source = task.source
        if isinstance(source, InFile):
            found = specimens_in(source.path, source.stamp, options.get("series"))
            source = list(found.values())[source.patient]
        result = getattr(inference_core, job.function)(source, **options, progress=progress)
        result = replace(result, warnings=job.extra_warnings + result.warnings)
    except ImportError:
        raise
    except Exception as error:
        return refusal(task.name, error)
    if not task.staging:
        return Outcome(result.record(task.name))
    progress("Saving", 0)
    (staged := task.staging / uuid4().hex).mkdir()
    try:
        write_specimen_files(result, job.sign_off, staged)
    except (ImportError, InputError, OSError):
        raise
    except Exception as error:
        return refusal(task.name, error)
    return Outcome(result.record(task.name), staged)


def perform_as_worker(task: Task) -> Outcome:
    try:
        return perform(task)
    finally:
        gc.collect()  # meshes and figures hold their arrays in cycles
        _spare_the_libraries()


@cache
def _spare_the_libraries() -> None:
    """Looking through their objects would take a tenth of each task's time."""
    gc.freeze()


def refusal(name: str, error: Exception) -> Outcome:
    from inference_core.results import refusal_record

    # What could not be read may have met a passing fault of the disk or the network.
    is_final = isinstance(error, InputError) and not (error.__cause__ or isinstance(error, DamagedFileError))
    return Outcome(refusal_record(name, describe_failure(error)), None, is_final)


def ended_its_worker(task: Task) -> Outcome:
    cause = "Its worker was ended, perhaps for lack of memory. Run the command again with fewer workers."
    return replace(refusal(task.name, InputError(cause)), is_final=False)


@lru_cache(1)
def specimens_in(path: Path, stamp: str | None, series: str | None) -> "dict[str, Source | Recorded]":
    """Kept for the next patient of the same input."""
    return inference_core.find_specimens(path, series)


@lru_cache(1)
def _model(path: Path, sha256: str | None) -> "Model":
    if (model := inference_core.load_model(path)).sha256 != sha256:
        raise InputError(f"The model {path} is not the one that the run began with. Run the command again.")
    return model
