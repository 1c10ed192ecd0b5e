"""The cranial workflow on synthetic landmarks, and a long sheet."""

from inference_core import measure
from Testing.benchmarks.speed.timing import timed
from Testing.benchmarks.tables import table
from Testing.standins.skulls import skull, write_landmarks, write_skulls

PEOPLE, ROWS = 414, 2500


def report(folder):
    values = measure(skull()).measurements
    lines = [",".join(values), *[",".join(f"{value:.1f}" for value in values.values())] * ROWS]
    (sheet := folder / "sheet.csv").write_text("\n".join(lines))
    skulls, model = write_skulls(folder / "skulls.csv", PEOPLE), folder / "model.safetensors"
    commands = {
        "`estimate`, one landmark file": ["estimate", write_landmarks(skull(), folder, ".nts")],
        f"`estimate`, a sheet of {ROWS:,} crania": ["estimate", sheet, "--json"],
        "The same, with a report for each": ["estimate", sheet, "--out", folder / "out"],
        f"`train` on {PEOPLE} crania with 1,081 distances": ["train", skulls, "--out", model],
    }
    rows = [(name, timed("inference_core", *command)) for name, command in commands.items()]
    return "\n" + table(["Command", "Time and memory"], rows)
