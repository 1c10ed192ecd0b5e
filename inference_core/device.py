"""Where the networks run."""

import logging
import re
from collections.abc import Callable
from functools import cache

import torch

CPU = torch.device("cpu")
OUT_OF_MEMORY = "The GPU's memory ran out, so the CPU takes over. The result is the same, but comes later."
# Only torch's own allocator has an exception for it. The rest are CUDA's, cuBLAS's and cuDNN's words.
_SIGNS_OF_FULL_MEMORY = re.compile("out of memory|ALLOC(ATION)?_FAILED|unable to find an engine")


def best_device() -> torch.device:
    return torch.device("cuda") if torch.cuda.is_available() else CPU


def device_name() -> str:
    device = best_device()
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


def on_best_device[Result](work: Callable[[torch.device], Result]) -> Result:
    """`work` is done again on the CPU if the GPU's memory runs out."""
    if (device := best_device()) != CPU:
        try:
            return work(device)
        except RuntimeError as error:
            if not _SIGNS_OF_FULL_MEMORY.search(str(error)):
                raise
        torch.cuda.empty_cache()  # out here, where the traceback no longer holds the tensors
        _warn_once()
    return work(CPU)


@cache
def _warn_once() -> None:
    logging.getLogger("inference_core").warning(OUT_OF_MEMORY)
