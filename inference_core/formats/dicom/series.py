"""Sort a folder's or zip's files into the CT series of each patient, the most promising first."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.dicom.files import File, in_folder, in_zip
from inference_core.formats.dicom.frames import Frame, Header, read_frames
from inference_core.formats.stacks import SAME_PLACE_MM

MIN_SLICES = 8
JAW_HEIGHT_MM = 50.0
FINE_ENOUGH_MM = 0.75  # the refiner's voxels


@dataclass(frozen=True)
class Series:
    frames: tuple[Frame, ...]  # in order along the normal
    label: str = ""  # its number, with a letter where that is missing or shared

    @cached_property
    def axes(self) -> Floats:
        """Columns: along a row, along a column, and the normal."""
        along_row, along_column = self.frames[0].orientation
        normal = np.cross(along_row, along_column)
        axes = np.column_stack([along_row, np.cross(normal, along_row), normal])
        return np.asarray(axes / np.linalg.norm(axes, axis=0))

    @cached_property
    def depths(self) -> Floats:
        return np.asarray(np.array([frame.position for frame in self.frames]) @ self.axes[:, 2])

    @property
    def header(self) -> Header:
        return self.frames[0].header

    @property
    def slice_mm(self) -> float:
        return float(np.median(np.diff(self.depths)))

    def __str__(self) -> str:
        return f"{self.label} ({len(self.frames)} slices, {self.slice_mm:.2g} mm apart)"


@dataclass(frozen=True)
class Patient:
    series: tuple[Series, ...]
    notes: tuple[str, ...]

    @property
    def first_file(self) -> str:
        """Tells the patient apart without naming them."""
        return min(frame.file.name for series in self.series for frame in series.frames)


def find_patients(path: Path, wanted: str | None = None) -> list[Patient]:
    """In a folder, a zip, or the folder of a DICOMDIR. Any other file stands for its own series.

    `wanted` is a series' label or UID.
    """
    names_one_file = path.is_file() and path.name.upper() != "DICOMDIR" and path.suffix.lower() != ".zip"
    if path.is_dir():
        files = in_folder(path, True)
    else:
        files = in_zip(path) if path.suffix.lower() == ".zip" else in_folder(path.parent, not names_one_file)
    headers, frames, unreadable = _read_files(files)
    if names_one_file:
        if path.name in unreadable:
            raise InputError(f"The DICOM file {path.name} is damaged. Export it again.")
        named = headers[path.name]
        headers = {path.name: named}
        frames = [frame for frame in frames if _series_key(frame.header) == _series_key(named)]

    found = _label([series for group in _by_series(frames) for series in _split(group)])
    if not found:
        raise InputError(_why_no_series(headers, unreadable))
    chosen = [series for series in found if wanted in (None, series.label, series.header.series)]
    if not chosen:
        raise InputError(f"There is no CT series {wanted}. There are: {', '.join(map(str, found))}.")
    patients = defaultdict(list)
    for series in sorted(chosen, key=_unfitness):
        patients[series.header.patient].append(series)
    # No file is named: notes go on the case report, and file names often hold the patient's.
    notes = [f"{len(unreadable)} damaged file(s) were left out."] if unreadable else []
    return sorted(
        (Patient(tuple(series), tuple(notes)) for series in patients.values()),
        key=lambda patient: patient.first_file,
    )


def _read_files(files: list[File]) -> tuple[dict[str, Header], list[Frame], list[str]]:
    headers, frames, unreadable = {}, {}, []
    for file in files:
        try:
            if not file.is_dicom():
                continue
            headers[file.name], found = read_frames(file)
        except InputError:
            raise
        except Exception:  # pydicom has no one error for a damaged file
            unreadable.append(file.name)
            continue
        for frame in found:
            # A copy of a slice replaces it. Some anonymisers give every slice one UID.
            frames[frame.header, frame.position.tobytes(), frame.index] = frame
    return headers, list(frames.values()), unreadable


def _series_key(header: Header) -> tuple[object, ...]:
    return header.patient, header.series, header.series_number


def _by_series(frames: list[Frame]) -> Iterator[list[Frame]]:
    """Frames that can form one volume. A series may also hold an overview, or change its field of view."""
    groups: dict[object, list[list[Frame]]] = defaultdict(list)
    for frame in frames:
        alike = groups[_series_key(frame.header), frame.shape]
        for group in alike:
            turned = np.abs(group[0].orientation - frame.orientation).max()
            if max(turned, np.abs(group[0].pixel_spacing / frame.pixel_spacing - 1).max()) < 1e-3:
                group.append(frame)
                break
        else:
            alike.append([frame])
    return (group for alike in groups.values() for group in alike)


def _split(frames: list[Frame]) -> list[Series]:
    """One series, or one for each pass if it covers the same place more than once."""
    normal = np.cross(*frames[0].orientation)
    whole = Series(tuple(sorted(frames, key=lambda frame: float(frame.position @ normal))))
    passes = defaultdict(list)
    is_repeated = np.any(np.diff(whole.depths) < SAME_PLACE_MM)
    for frame in whole.frames:
        passes[frame.header.acquisition if is_repeated else ()].append(frame)
    return [Series(tuple(frames)) for frames in passes.values() if len(frames) >= MIN_SLICES]


def _label(found: list[Series]) -> list[Series]:
    total, seen = Counter(series.header.series_number for series in found), Counter[str]()
    labelled = []
    for series in found:
        number = series.header.series_number
        repeats, letter = divmod(seen[number], 26)
        seen[number] += 1
        suffix = "" if number and total[number] == 1 else chr(ord("a") + letter) * (repeats + 1)
        labelled.append(replace(series, label=number + suffix))
    return labelled


def _unfitness(series: Series) -> tuple[object, ...]:
    """Tall enough for a jaw, then the finest voxels, as first reconstructed, then the most slices."""
    coarsest = max(series.slice_mm, float(series.frames[0].pixel_spacing.max()), FINE_ENOUGH_MM)
    return (
        np.ptp(series.depths) < JAW_HEIGHT_MM,
        round(coarsest, 1),
        series.header.is_derived,
        -len(series.frames),
    )


def _why_no_series(headers: dict[str, Header], unreadable: list[str]) -> str:
    modalities = sorted({header.modality for header in headers.values()} - {""})
    if "CT" in modalities:
        return (
            f"No CT series has {MIN_SLICES} or more slices that state their position, orientation and pixel "
            "spacing, so the bone's size is unknown. Export the whole series again."
        )
    if unreadable:
        return f"The DICOM file {unreadable[0]} cannot be read. Export it again, or unpack the zip."
    if modalities:
        return f"The DICOM files hold no CT (modality: {', '.join(modalities)}). Give a CT of the head."
    return "No DICOM images were found in it. Name each zip, mesh, NRRD or NIfTI file itself."
