"""The module's logic on slicer-core beside the command: `python -m Testing.benchmarks.slicer_module`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import vtk

from inference_core.anatomy.phantom import mean_jaw_in_head
from Testing.benchmarks.speed.large_inputs import write_body
from Testing.benchmarks.tables import table
from Testing.standins.dicom_variants import RESCANNED, load_slices
from Testing.standins.launcher import write_launcher
from Testing.standins.slicer_app import Application
from tools.reference_data import data_folder

sys.path.append(str(Path(__file__).parents[2] / "MandibleSex"))
from MandibleSexLib.estimation import estimating
from MandibleSexLib.planning import plan
from MandibleSexLib.settings import Settings
from MandibleSexLib.steps import PAUSE_SECONDS


def timed(node):
    """The case, the seconds in all, and those of the longest step, during which the panel cannot answer."""
    start, pauses, steps = time.perf_counter(), [], estimating(plan(node, Settings()))
    while True:
        before = time.perf_counter()
        try:
            next(steps)
        except StopIteration as end:
            return end.value, time.perf_counter() - start, max(*pauses, time.perf_counter() - before)
        pauses.append(time.perf_counter() - before)
        time.sleep(PAUSE_SECONDS)


def seconds_to_stop(node):
    steps = estimating(plan(node, Settings(), afresh=True))
    next(stage for stage, _ in steps if stage == "Building the surface" or time.sleep(PAUSE_SECONDS))
    start = time.perf_counter()
    steps.close()
    return time.perf_counter() - start


def compare(path, node):
    command = [sys.executable, "-m", "inference_core", "estimate", path, "--json"]
    theirs = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))["p_female"]
    case, _, pause = timed(node)
    figures = [f"{theirs:.4f}", f"{case.record['p_female']:.4f}"]
    *_, pause_again = timed(node)
    return [*figures, f"{max(pause, pause_again):.1f}", f"{seconds_to_stop(node):.2f}"]


def inputs(app, folder):
    series, woman = (data_folder() / "ct" / name for name in ("head-neck-dicom", "visible-human-female.nrrd"))
    yield "Head and neck", series, app.load_series(series, "CT")
    for name in ("Gantry tilt of 20°", "Uneven slices", "Every ninth slice missing", "On its side"):
        path = RESCANNED[name](load_slices(series), folder / name)
        yield name, path, app.load_series(path, "CT")
    write_body(folder / "body")
    yield "2,000 slices", folder / "body", app.load_series(folder / "body", "CT")
    yield "Visible Human Female", woman, app.load_volume([woman], "CT")
    mesh = mean_jaw_in_head()
    for name, content in (
        ("The mean jaw", mesh),
        ("It, subdivided", mesh.subdivide().subdivide().subdivide()),
    ):
        content.export(path := folder / f"{len(content.faces)}.stl")
        yield f"{name}: {len(content.faces):,} faces", path, app.load_model(path)


def start_application(folder):
    vtk.vtkObject.GlobalWarningDisplayOff()
    write_launcher(folder)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
    return Application(folder / "cache")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        app = start_application(folder)
        for title, path, node in inputs(app, folder):
            rows.append([title, *compare(path, node)])
            app.scene.Clear()
    header = ["Input", "Command's P(female)", "Module's"]
    print(table([*header, "Longest pause, s", "Stop, s"], rows))


if __name__ == "__main__":
    main()
