"""The training tables of docs/validation.md: `python -m Testing.benchmarks.training [PART...]`."""

from Testing.benchmarks.tables import run_parts
from Testing.benchmarks.training import crania, duplicates, methods, planted

if __name__ == "__main__":
    run_parts(methods, planted, duplicates, crania)
