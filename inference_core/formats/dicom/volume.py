"""A patient's series as scans."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from inference_core.arrays import Floats
from inference_core.formats.dicom.frames import read_pixels
from inference_core.formats.dicom.series import Patient, Series
from inference_core.formats.scans import Scan, Scans
from inference_core.formats.stacks import Stack, assemble


def patient_scans(patient: Patient) -> Scans:
    return Scans({series.label: partial(_read_scan, patient, series) for series in patient.series})


def _read_scan(patient: Patient, series: Series) -> Scan:
    notes = list(patient.notes)
    if others := [str(other) for other in patient.series if other is not series]:
        studies = len({other.header.study for other in patient.series})
        notes.append(
            f"Series {series} was used. The other CT series"
            f"{f', from {studies} studies in all,' if studies > 1 else ''} are {', '.join(others)}. "
            "Choose one with --series."
        )
    first, positions = series.frames[0], np.array([frame.position for frame in series.frames])
    stack = Stack(
        f"Series {series.label}", positions, series.axes, first.shape[::-1], first.pixel_spacing[::-1]
    )
    scan = assemble(stack, _read_slices(series))
    return replace(scan, notes=(*notes, *scan.notes))


def _read_slices(series: Series) -> Iterator[Floats]:
    """Each file is opened once, however many frames it holds."""
    indices = defaultdict(list)
    for frame in series.frames:
        indices[frame.file].append(frame.index)
    readers = {file: read_pixels(file, wanted) for file, wanted in indices.items()}
    for frame in series.frames:
        yield next(readers[frame.file])
        if frame.index == indices[frame.file][-1]:
            del readers[frame.file]
