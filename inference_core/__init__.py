"""Estimate sex from a human mandible. Importing this loads no heavy library; first use does."""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inference_core.errors import CheckWarning, InputError
from inference_core.version import __version__

if TYPE_CHECKING:
    from inference_core.formats.specimens import find_specimens
    from inference_core.methods.model import load_model
    from inference_core.pipeline import estimate, measure, segment
    from inference_core.report.case_report import write_report
    from inference_core.results import Estimate, Measured
    from inference_core.segmentation.auto3dseg_store import download_auto3dseg
    from inference_core.study.collection import Cohort
    from inference_core.study.evaluation import evaluate
    from inference_core.study.exploration import explore
    from inference_core.study.findings import Study
    from inference_core.study.training import train

if Path("/sys/kernel/mm/transparent_hugepage").exists():
    # Torch reads this at its first tensor. In small pages, a large one takes five times as long to fill.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

__all__ = [
    "CheckWarning",
    "Cohort",
    "Estimate",
    "InputError",
    "Measured",
    "Study",
    "__version__",
    "download_auto3dseg",
    "estimate",
    "evaluate",
    "explore",
    "find_specimens",
    "load_model",
    "measure",
    "segment",
    "train",
    "write_report",
]

_HOMES = {
    "Cohort": "study.collection",
    "Estimate": "results",
    "Measured": "results",
    "Study": "study.findings",
    "download_auto3dseg": "segmentation.auto3dseg_store",
    "estimate": "pipeline",
    "evaluate": "study.evaluation",
    "explore": "study.exploration",
    "find_specimens": "formats.specimens",
    "load_model": "methods.model",
    "measure": "pipeline",
    "segment": "pipeline",
    "train": "study.training",
    "write_report": "report.case_report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
