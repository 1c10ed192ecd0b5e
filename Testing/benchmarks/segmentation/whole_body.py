"""The command's memory on a DICOM series of 2,000 slices: the real head, above its shoulders repeated."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inference_core.formats.grids import AIR_HU, bounds, resample_box
from Testing.benchmarks.segmentation.scoring import BREADTHS
from Testing.benchmarks.tables import table
from Testing.standins.dicom_variants import as_image, as_slices, changed, load_slices, save
from tools.reference_data import data_folder

SLICES, SLICE_MM, SHOULDER_SLICES = 2000, 0.9, 50


def write_body(folder):
    slices = load_slices(data_folder() / "ct" / "head-neck-dicom")
    image = as_image(slices)
    head = as_slices(resample_box(image, bounds(image), [1, 1, SLICE_MM], AIR_HU), slices[0])
    x, y, z = head[0].ImagePositionPatient
    save(head, folder)
    for below in range(1, SLICES - len(head) + 1):
        mirrored = abs((below + SHOULDER_SLICES) % (2 * SHOULDER_SLICES) - SHOULDER_SLICES)
        moved = changed(head[mirrored], ImagePositionPatient=[x, y, round(z - below * SLICE_MM, 3)])
        save([moved], folder, f"body{below}.dcm")


def report(map):
    with tempfile.TemporaryDirectory() as folder:
        list(map(write_body, [Path(folder, "ct")]))
        command = [sys.executable, "-m", "inference_core", "estimate", "ct", "--json", "--out", "results"]
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            record = json.load(run.stdout)
            kilobytes = os.wait4(run.pid, 0)[2].ru_maxrss
        seconds = time.perf_counter() - start
    breadths = [record["measurements"][name] for name in BREADTHS]
    row = [SLICES, f"{kilobytes * 1024 / 1e9:.1f}", f"{seconds:.0f}", *breadths]
    return table(["Slices", "Peak memory, GB", "Seconds", "Bicondylar, mm", "Bigonial, mm"], [row])
