"""The segmentation tables of docs/validation.md: `python -m Testing.benchmarks.segmentation [PART...]`."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from Testing.benchmarks.segmentation import openkbp, synthetic, variants, whole_body, windows
from Testing.benchmarks.segmentation.scoring import use_one_core

PARTS = {
    part.__name__.rpartition(".")[2]: part for part in (openkbp, synthetic, variants, whole_body, windows)
}
WORKERS = 2  # each may take 8 GB

if __name__ == "__main__":
    pool = partial(ProcessPoolExecutor, WORKERS, multiprocessing.get_context("spawn"), use_one_core)
    for name in sys.argv[1:] or PARTS:
        with pool() as workers:
            print(f"## {name}\n\n{PARTS[name].report(workers.map)}\n", flush=True)
