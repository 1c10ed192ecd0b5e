"""The tables of docs/performance.md: `python -m Testing.benchmarks.speed [PART...]`. Linux only."""

import sys
import tempfile
from pathlib import Path

from inference_core.device import device_name
from Testing.benchmarks.speed import archive, cohorts, crania, interfaces, ratios

PARTS = {
    **{job.__name__: job for job in ratios.JOBS},
    "interfaces": interfaces.report,
    "cohorts": cohorts.report,
    "crania": crania.report,
    "archive": archive.report,
}

if __name__ == "__main__":
    print(f"Device: {device_name()}\n\n{ratios.HEADER}")
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            print(PARTS[name](Path(folder)), flush=True)
