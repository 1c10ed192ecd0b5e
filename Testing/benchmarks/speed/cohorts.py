"""The commands for collections, on synthetic meshes, at one size and at ten times that."""

from Testing.benchmarks.speed.timing import timed
from Testing.benchmarks.tables import table
from Testing.standins.cohorts import write_cohort

SIZES = 40, 400


def report(folder):
    columns = []
    for size in SIZES:
        here = folder / str(size)
        cohort = write_cohort(here / "jaws", size // 2, female_scale=0.94), "--cache", here / "cache"
        commands = {
            "`evaluate`, which prepares the jaws": ["evaluate", "--out", here / "evaluation"],
            "`train --recipe frozen`": ["train", "--recipe", "frozen", "--out", here / "model.safetensors"],
            "`explore`": ["explore", "--out", here / "exploration"],
        }
        columns.append([timed("inference_core", *command, *cohort) for command in commands.values()])
    return "\n" + table(
        ["Command", *(f"{size} jaws" for size in SIZES)], zip(commands, *columns, strict=True)
    )
