"""One series on a regular grid, whatever its tilt and slice spacing."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import SimpleITK as sitk

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.dicom.frames import read_pixels
from inference_core.formats.dicom.series import SAME_PLACE_MM, Patient, Series
from inference_core.formats.grids import PADDING_HU, bounds, check_voxel_count, resample_box
from inference_core.formats.scans import Scan, Scans, Slices, mark_padding

FINE_RUN = 10  # slices: a run this long sets the spacing of an uneven series


def patient_scans(patient: Patient) -> Scans:
    return Scans({series.label: partial(_read_scan, patient, series) for series in patient.series})


def _read_scan(patient: Patient, series: Series) -> Scan:
    gaps, notes = np.diff(series.depths), list(patient.notes)
    if others := [str(other) for other in patient.series if other is not series]:
        studies = len({other.header.study for other in patient.series})
        notes.append(
            f"Series {series} was used. The other CT series"
            f"{f', from {studies} studies in all,' if studies > 1 else ''} are {', '.join(others)}. "
            "Choose one with --series."
        )
    if gaps.min() < SAME_PLACE_MM:
        raise InputError(
            f"Series {series.label} has two slices at one position. Export a single acquisition."
        )
    even = np.linspace(series.depths[0], series.depths[-1], len(series.depths))
    if np.abs(series.depths - even).max() > 0.1 * gaps.min():
        step = np.sort(gaps)[min(FINE_RUN, len(gaps) // 2)]
        even = np.linspace(series.depths[0], series.depths[-1], round(gaps.sum() / step) + 1)
        notes.append(f"The slices are {gaps.min():.1f} to {gaps.max():.1f} mm apart, and were interpolated.")
    check_voxel_count([len(even), *series.frames[0].shape])
    return Scan(_assemble(series, even), tuple(notes), Slices(series.axes[:, 2], series.depths))


def _assemble(series: Series, depths: Floats) -> sitk.Image:
    first, axes = series.frames[0], series.axes
    offsets = np.array([frame.position - first.position for frame in series.frames]) @ axes
    drift = offsets[-1] / offsets[-1, 2]
    if np.abs(offsets - offsets[:, 2:] * drift).max() > 0.5 * first.pixel_spacing.min():
        raise InputError(
            f"Series {series.label} has slices shifted against each other. Export a single acquisition."
        )

    image = sitk.Image([*first.shape[::-1], len(depths)], sitk.sitkInt16)
    for index, plane in enumerate(_planes_at(series, depths)):
        if (plane.max() >= 2**15 or plane.min() < -(2**15)) and image.GetPixelID() == sitk.sitkInt16:
            image = sitk.Cast(image, sitk.sitkInt32)  # unsigned grey values, as from a cone beam
        stored = np.rint(plane).astype(sitk.GetArrayViewFromImage(image).dtype)
        image[:, :, index] = sitk.GetImageFromArray(stored)

    image = mark_padding(image)
    step = axes @ drift * (depths[1] - depths[0])
    image.SetOrigin(first.position.tolist())
    image.SetSpacing([*first.pixel_spacing[::-1], float(np.linalg.norm(step))])
    if np.abs(offsets[-1, :2]).max() < 0.1 * first.pixel_spacing.min():
        image.SetDirection(axes.ravel().tolist())
        return image
    # Gantry tilt shears the grid, which NIfTI and many viewers cannot hold.
    image.SetDirection(np.column_stack([axes[:, :2], step / np.linalg.norm(step)]).ravel().tolist())
    spacing = [*image.GetSpacing()[:2], depths[1] - depths[0]]
    check_voxel_count((np.ptp(bounds(image, axes), axis=0) / spacing + 1).astype(int).tolist())
    return resample_box(image, bounds(image, axes), spacing, PADDING_HU, axes)


def _planes_at(series: Series, depths: Floats) -> Iterator[Floats]:
    """Interpolated between the two nearest slices, which are all that is held in memory."""
    slices = _read_slices(series)
    below, above, passed = next(slices), next(slices), 0
    for place in np.interp(depths, series.depths, np.arange(len(series.depths))).round(1):
        while place > passed + 1:
            below, above, passed = above, next(slices), passed + 1
        share = np.float32(place - passed)
        yield below + share * (above - below) if share % 1 else (above if share else below)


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
