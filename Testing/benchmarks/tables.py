"""What the benchmarks share. Each has parts, and a part has `report(map)`, which returns Markdown."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import SimpleITK as sitk
import torch

WORKERS = 2  # each may take 8 GB


def run_parts(*parts):
    """Those named on the command line, or all."""
    by_name = {part.__name__.rpartition(".")[2]: part for part in parts}
    for name in sys.argv[1:] or by_name:
        with ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn"), use_one_core) as workers:
            print(f"## {name}\n\n{by_name[name].report(workers.map)}\n", flush=True)


def use_one_core():
    torch.set_num_threads(1)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)


def with_interval(values, statistic, form):
    """And its 95% bootstrap interval."""
    resampled = statistic(np.random.default_rng(0).choice(values, (10_000, len(values))), axis=1)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return f"{statistic(values):{form}} ({low:{form}} to {high:{form}})"


def table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))
