"""CT to estimate on CUDA beside the CPU: `python -m Testing.benchmarks.cuda`."""

import json
import os
import subprocess
import sys
from time import perf_counter

import torch

import inference_core
from inference_core.formats.specimens import read_specimen
from inference_core.progress import silent
from inference_core.segmentation.auto3dseg_run import run_auto3dseg
from inference_core.segmentation.builtin import find_jaw
from inference_core.segmentation.network import Network, build_module
from Testing.benchmarks.tables import table
from Testing.standins.auto3dseg import FULL_SIZE as AUTO3DSEG_SIZED
from tools.reference_data import data_folder


def timed(function, *arguments, **options):
    start = perf_counter()
    result = function(*arguments, **options)
    return result, f"{perf_counter() - start:.1f}"


def command_row(name, series, **environment):
    command = [sys.executable, "-m", "inference_core", "estimate", series, "--json"]
    output, seconds = timed(subprocess.check_output, command, env=os.environ | environment)
    record = json.loads(output)
    return name, seconds, record["p_female"], record["measurements"]["bicondylar_breadth"]


def main():
    series = data_folder() / "ct" / "head-neck-dicom"
    inference_core.estimate(series)
    estimate, seconds = timed(inference_core.estimate, series)
    (read,) = read_specimen(series).readers.values()
    scan = read().image
    network = Network("random weights", build_module(AUTO3DSEG_SIZED), AUTO3DSEG_SIZED, {}, 8)
    _, large_seconds = timed(run_auto3dseg, network, scan, find_jaw(scan, silent), False, silent)
    breadth = estimate.measurements["bicondylar_breadth"]
    rows = [
        command_row("The command, on the CPU", series, CUDA_VISIBLE_DEVICES=""),
        command_row("The command, on CUDA", series),
        ("A second call of the library, on CUDA", seconds, f"{estimate.p_female:.4f}", f"{breadth:.1f}"),
        ("A network of Auto3DSeg's size alone, random weights, on CUDA", large_seconds, "", ""),
    ]
    print(torch.cuda.get_device_name(), f"(peak {torch.cuda.max_memory_allocated() / 1e9:.1f} GB)\n")
    print(table(["Job", "Seconds", "`p_female`", "Bicondylar, mm"], rows))


if __name__ == "__main__":
    main()
