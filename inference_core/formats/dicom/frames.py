"""The CT slices in one DICOM file, whether it holds one or many: where each lies, and its pixels."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.pixels.utils import iter_pixels

from inference_core.arrays import Flags, Floats
from inference_core.errors import DamagedFileError
from inference_core.formats.conventions import PADDING_HU, check_voxel_count
from inference_core.formats.dicom.files import File

# Cone-beam scanners store volumes in the last of these, under other modalities than CT.
_CT_CLASSES = (uid.CTImageStorage, uid.EnhancedCTImageStorage, uid.XRay3DCraniofacialImageStorage)


@dataclass(frozen=True)
class Header:
    """What sorts a file among the others. Each of these tags may be missing or invalid."""

    modality: str
    patient: tuple[str, ...]
    study: str
    series: str
    series_number: str
    instance: str
    acquisition: tuple[str, ...]
    is_derived: bool


@dataclass(frozen=True, eq=False)
class Frame:
    file: File
    header: Header
    index: int
    shape: tuple[int, int]  # rows, columns
    position: Floats
    orientation: Floats  # (2, 3): along a row, then along a column
    pixel_spacing: Floats  # between rows, then between columns


def read_frames(file: File) -> tuple[Header, list[Frame]]:
    """No frames unless the file holds CT slices that state their place and size."""
    # Values that break the standard are common, and pydicom warns of each.
    with file.open() as stream, warnings.catch_warnings(action="ignore"):
        tags = pydicom.dcmread(stream, stop_before_pixels=True, force=True)
        header = _header(tags)
        is_slice = "LOCALIZER" not in _text(tags, "ImageType") and _text(tags, "SamplesPerPixel") in ("", "1")
        if header.modality != "CT" or not is_slice or "Rows" not in tags:
            return header, []
        shape, count = (int(tags.Rows), int(tags.Columns)), _frame_count(tags)
        check_voxel_count([count, *shape])
        geometries = ((index, _geometry(tags, index)) for index in range(count))
        return header, [Frame(file, header, index, shape, *found) for index, found in geometries if found]


def read_pixels(file: File, indices: Sequence[int]) -> Iterator[Floats]:
    """The frames in Hounsfield units, with `PADDING_HU` outside the field of view."""
    try:
        with file.open() as stream, warnings.catch_warnings(action="ignore"):
            tags = pydicom.dcmread(stream, force=True)
            tags.add_new("NumberOfFrames", "IS", _frame_count(tags))
        if "TransferSyntaxUID" not in tags.file_meta:
            is_implicit = tags.original_encoding[0]
            syntax = uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
            tags.file_meta.TransferSyntaxUID = syntax
        frames = iter_pixels(tags, indices=indices)
        for index in indices:
            with warnings.catch_warnings(action="ignore"):
                hounsfield = _to_hounsfield(tags, index, next(frames))
            yield hounsfield
    except Exception as error:  # pydicom and its decoders have no one error for a damaged file
        cause = " ".join(str(error).split())[:200]
        raise DamagedFileError(
            f"The pixels of {file.name} cannot be read ({cause}). Export the series again, uncompressed."
        ) from error


def _text(tags: Dataset, name: str) -> str:
    try:
        value = tags.get(name)
    except Exception:  # a value is parsed only now, and can fail in any way
        return ""
    return "" if value is None else str(value).strip()


def _header(tags: Dataset) -> Header:
    study = _text(tags, "StudyInstanceUID")
    person = tuple(_text(tags, name).upper() for name in ("PatientID", "PatientName"))
    is_ct = _text(tags, "SOPClassUID") in _CT_CLASSES and _text(tags, "Modality") in ("", "DX", "OT", "PX")
    number = _text(tags, "SeriesNumber")
    return Header(
        modality="CT" if is_ct else _text(tags, "Modality").upper(),
        patient=person if any(person) else (study,),  # nameless studies may be of different people
        study=study,
        series=_text(tags, "SeriesInstanceUID"),
        series_number=number if number.isdecimal() else "",
        instance=_text(tags, "SOPInstanceUID"),
        acquisition=tuple(
            _text(tags, name) for name in ("AcquisitionNumber", "ImageType", "ConvolutionKernel")
        ),
        is_derived="DERIVED" in _text(tags, "ImageType"),
    )


def _frame_count(tags: Dataset) -> int:
    count = _text(tags, "NumberOfFrames")
    return max(int(count), 1) if count.isdecimal() else 1


def _group(tags: Dataset, index: int, name: str) -> Any:
    """Where a frame's tags are: in its own functional group, in the shared one, or at the top."""
    own = (tags.get("PerFrameFunctionalGroupsSequence") or [])[index : index + 1]
    groups = [*own, *(tags.get("SharedFunctionalGroupsSequence") or [])]
    return next((group.get(name)[0] for group in groups if group.get(name)), tags)


def _numbers(tags: Dataset, name: str, count: int) -> Floats | None:
    try:
        numbers = np.array(tags.get(name), float).reshape(count)
    except (TypeError, ValueError):
        return None
    return numbers if np.isfinite(numbers).all() else None


def _geometry(tags: Dataset, index: int) -> tuple[Floats, Floats, Floats] | None:
    placed, measures = (
        _group(tags, index, name) for name in ("PlanePositionSequence", "PixelMeasuresSequence")
    )
    position = _numbers(placed, "ImagePositionPatient", 3)
    orientation = _numbers(_group(tags, index, "PlaneOrientationSequence"), "ImageOrientationPatient", 6)
    spacing = _numbers(measures, "PixelSpacing", 2)
    if position is None or orientation is None or spacing is None or spacing.min() <= 0:
        return None
    orientation = orientation.reshape(2, 3)
    if not np.allclose(orientation @ orientation.T, np.eye(2), atol=0.01):
        return None
    if index and placed is tags:  # only the first frame's position is given
        step = _numbers(measures, "SpacingBetweenSlices", 1)
        if step is None:
            return None
        position = position + index * step * np.cross(*orientation)
    return position, orientation, spacing


def _to_hounsfield(tags: Dataset, index: int, stored: np.ndarray) -> Floats:
    scale = _group(tags, index, "PixelValueTransformationSequence")
    slope, intercept = scale.get("RescaleSlope") or 1, scale.get("RescaleIntercept") or 0
    hounsfield: Floats = stored * np.float32(slope) + np.float32(intercept)
    hounsfield[_padding(tags, stored)] = PADDING_HU
    return hounsfield


def _padding(tags: Dataset, stored: np.ndarray) -> Flags:
    """Only from the ends of each row: the padding value may be one that tissue has too."""
    limits = [_text(tags, name) for name in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    # The cast also mends a negative value that was written as unsigned.
    values = np.array([int(limit) for limit in limits if limit.lstrip("-").isdecimal()]).astype(stored.dtype)
    if not len(values):
        return np.zeros(stored.shape, bool)
    matches = (stored >= values.min()) & (stored <= values.max())
    from_left, from_right = (np.logical_and.accumulate(rows, 1) for rows in (matches, matches[:, ::-1]))
    return np.asarray(from_left | from_right[:, ::-1])
