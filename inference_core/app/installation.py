"""Whether everything that an estimate needs can be loaded, and where it would run."""

from importlib import import_module
from typing import Any

import inference_core
from inference_core.segmentation import auto3dseg_store

# Between them, these import every dependency of an estimate.
_MODULES = (
    "inference_core.pipeline",
    "inference_core.segmentation.segmenter",
    "inference_core.formats.dicom.volume",
    "inference_core.report.case_report",
    "inference_core.app.runs",
    "gdcm",
    "pooch",
    "psutil",
)


def check_installation() -> dict[str, Any]:
    found: dict[str, Any] = {
        "version": inference_core.__version__,
        "device": None,
        "auto3dseg_installed": auto3dseg_store.is_installed(),
        "problems": [],
    }
    try:
        for module in _MODULES:
            import_module(module)
        from inference_core.device import device_name

        _load_weights()
        found["device"] = device_name()
    except Exception as error:  # a broken library can raise anything
        found["problems"].append(f"{type(error).__name__}: {error}")
    return found


def _load_weights() -> None:
    from inference_core.anatomy.template import load_template
    from inference_core.segmentation.network import load_builtin

    inference_core.load_model()
    load_template()
    for name in ("locator", "outliner", "refiner"):
        load_builtin(name)
