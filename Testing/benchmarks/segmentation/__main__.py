"""The segmentation tables of docs/validation.md: `python -m Testing.benchmarks.segmentation [PART...]`."""

from Testing.benchmarks.segmentation import openkbp, synthetic, variants, windows
from Testing.benchmarks.tables import run_parts

if __name__ == "__main__":
    run_parts(openkbp, synthetic, variants, windows)
