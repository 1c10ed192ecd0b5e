"""An archive that is measured, killed half-way, resumed, and run again.

Its specimens are links to the reference masks and meshes, in turn, with one bad file in fifty.
"""

import json
import os
import subprocess
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

from Testing.benchmarks.tables import table
from Testing.standins.commands import command, read_table

COUNT, MEMORY_EVERY = 2500, 10


def build(folder, count):
    data = Path(os.environ["MANDIBLESEX_DATA"]).resolve()
    real = cycle(sorted([*data.glob("mandibles/**/*.nrrd"), *data.glob("meshes/*.obj")]))
    for number in range(count):
        (box := folder / f"box {number // 100:03}").mkdir(parents=True, exist_ok=True)
        if number % 50 == 49:
            (box / f"{number:05}.stl").write_text("no mesh")
        else:
            source = next(real)
            (box / f"{number:05}{source.suffix}").symlink_to(source)


def run(archive, out, stop_at=None):
    """The seconds, and the megabytes of the command and of its largest worker after every tenth specimen."""
    start, memory = time.perf_counter(), {}
    with command("measure", archive, "--out", out, "--json", stderr=subprocess.DEVNULL) as process:
        for number, line in enumerate(process.stdout, 1):
            assert json.loads(line)["status"]
            if number % MEMORY_EVERY == 0:
                with suppress(psutil.Error):
                    workers = [child.memory_info().rss for child in process.children()]
                    memory[number] = process.memory_info().rss / 1e6, max(workers, default=0) / 1e6
            if number == stop_at:
                process.kill()
                break
    return time.perf_counter() - start, memory


def report(folder):
    build(archive := folder / "archive", COUNT)
    out = folder / "out"
    first, before = run(archive, out, COUNT // 2)
    second, after = run(archive, out)
    again, _ = run(archive, out)
    rows = read_table(out)
    saved = sum(file.stat().st_size for file in out.rglob("*"))
    figures = {
        "Rows": len(rows),
        "Distinct inputs": len({row["input"] for row in rows}),
        "Refused": sum(row["status"] == "refused" for row in rows),
        "Seconds to the kill, and after it": f"{first:.0f}, {second:.0f}",
        "Seconds to find all done": f"{again:.0f}",
        "Saved, MB": f"{saved / 1e6:.0f}",
    }
    memory = [sizes for _, sizes in sorted((after | before).items())]
    peaks = np.array([quarter.max(0) for quarter in np.array_split(np.array(memory), 4)], int)
    for name, of in zip(("the command", "the largest worker"), peaks.T, strict=True):
        figures[f"Memory of {name} by quarter, MB"] = ", ".join(map(str, of))
    return "\n" + table(["Specimens", COUNT], figures.items())
