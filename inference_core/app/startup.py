"""Loading the heavy libraries, which takes most of a short command's time."""

import gc
from importlib import import_module


def load_libraries(*modules: str) -> None:
    """Of this package, without the garbage collector, which would search their objects again and again."""
    gc.disable()
    try:
        for module in modules:
            import_module(f"inference_core.{module}")
    finally:
        gc.freeze()
        gc.enable()
