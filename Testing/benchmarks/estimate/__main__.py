"""The sex-estimate tables of docs/validation.md: `python -m Testing.benchmarks.estimate [PART...]`."""

from Testing.benchmarks.estimate import calls, damage, invariance, norms, raters, saliency
from Testing.benchmarks.tables import run_parts

if __name__ == "__main__":
    run_parts(calls, norms, invariance, raters, damage, saliency)
