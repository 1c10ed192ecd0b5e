"""One CT series from a DICOM folder, on a regular grid whatever its tilt and slice spacing."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom.errors import InvalidDicomError

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.grids import AIR_HU, bounds, check_voxel_count, resample_box

MIN_SLICES = 8
MAX_GAP_MM = 8.0
POSITION_TOLERANCE_MM = 0.05
_TAGS = [
    *("Modality", "ImageType", "PatientID", "SeriesInstanceUID", "SeriesNumber", "SOPInstanceUID"),
    *("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "Rows", "Columns", "NumberOfFrames"),
]


@dataclass(frozen=True)
class _Series:
    """What the slices of one volume share."""

    uid: str
    number: str
    orientation: tuple[float, ...]
    pixel_spacing: tuple[float, ...]  # between rows, then between columns
    shape: tuple[int, int]


_Slices = dict[Path, Floats]  # each file's position


def read_dicom(path: Path) -> tuple[sitk.Image, list[str]]:
    """A folder gives its CT series with the most slices; a file gives the series that it belongs to."""
    files = path.rglob("*") if path.is_dir() else [path, *path.parent.iterdir()]
    # Tags that break the standard are common, and matter only in the few that are used here.
    with warnings.catch_warnings(action="ignore"):
        headers = _read_headers(files)
        if path.is_file():
            uid = headers[path].get("SeriesInstanceUID") if path in headers else None
            headers = {file: tags for file, tags in headers.items() if tags.get("SeriesInstanceUID") == uid}
        volumes = _ct_volumes(headers)
    series = max(volumes, key=lambda series: len(volumes[series]))
    image, notes = _assemble(series, volumes[series])
    if len(volumes) > 1:
        notes.append(
            f"Of {len(volumes)} CT series, series {series.number} ({len(volumes[series])} slices) was used. "
            "To use another, give one of its files as the input."
        )
    return image, notes


def _read_headers(files: Iterable[Path]) -> dict[Path, pydicom.Dataset]:
    headers: dict[Path, pydicom.Dataset] = {}
    for file in sorted(set(filter(Path.is_file, files))):
        try:
            headers[file] = pydicom.dcmread(file, stop_before_pixels=True, specific_tags=list(_TAGS))
        except InvalidDicomError:
            continue
        except Exception as error:  # pydicom has no one error for a damaged file
            raise InputError(
                f"The DICOM file {file.name} cannot be read ({error}). Export it again."
            ) from error
    return headers


def _ct_volumes(headers: dict[Path, pydicom.Dataset]) -> dict[_Series, _Slices]:
    if not headers:
        raise InputError("The folder holds no DICOM files. Name each mesh, NRRD or NIfTI file itself.")
    ct = {file: tags for file, tags in headers.items() if tags.get("Modality") == "CT"}
    if not ct:
        found = ", ".join(sorted({str(tags.get("Modality", "unknown")) for tags in headers.values()}))
        raise InputError(f"The DICOM files hold no CT (modality: {found}). Give a CT of the head.")
    if len({tags.get("PatientID") for tags in ct.values()}) > 1:
        raise InputError("The folder holds CTs of more than one patient. Give each patient's folder.")

    volumes: dict[_Series, _Slices] = defaultdict(dict)
    without_copies = {tags.get("SOPInstanceUID") or file: (file, tags) for file, tags in ct.items()}
    for file, tags in without_copies.values():
        geometry = [
            tags.get(name) for name in ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")
        ]
        if all(geometry) and "LOCALIZER" not in (tags.get("ImageType") or ()):
            position, orientation, spacing = (np.array(values, float) for values in geometry)
            series = _Series(
                str(tags.get("SeriesInstanceUID")),
                str(tags.get("SeriesNumber", "without a number")),
                tuple(orientation.round(4)),
                tuple(spacing.round(4)),
                (tags.get("Rows", 0), tags.get("Columns", 0)),
            )
            volumes[series][file] = position
    usable = {series: slices for series, slices in volumes.items() if len(slices) >= MIN_SLICES}
    if usable:
        return usable
    if any(int(tags.get("NumberOfFrames") or 1) > 1 for tags in ct.values()):
        raise InputError("Multi-frame DICOM is not supported. Load it in 3D Slicer, or convert it to NRRD.")
    raise InputError(
        f"No CT series has {MIN_SLICES} or more slices that state their position, orientation and pixel "
        "spacing, so the bone's size is unknown. Export the whole series again."
    )


def _assemble(series: _Series, slices: _Slices) -> tuple[sitk.Image, list[str]]:
    check_voxel_count([len(slices), *series.shape])
    along_row, along_column = np.reshape(series.orientation, (2, 3))
    axes = np.column_stack([along_row, along_column, np.cross(along_row, along_column)])
    axes /= np.linalg.norm(axes, axis=0)
    files = sorted(slices, key=lambda file: float(slices[file] @ axes[:, 2]))
    positions = np.array([slices[file] for file in files])
    depths = (positions - positions[0]) @ axes[:, 2]
    gaps = np.diff(depths)
    if gaps.min() < POSITION_TOLERANCE_MM:
        raise InputError(
            f"Series {series.number} has two slices at one position. Export a single acquisition."
        )
    if gaps.max() > MAX_GAP_MM:
        raise InputError(
            f"Series {series.number} has a gap of {gaps.max():.0f} mm between slices. Export all of it."
        )

    notes = []
    voxels = np.empty((len(files), *series.shape), np.int16)
    for plane, file in zip(voxels, files, strict=True):
        plane[:] = _read_pixels(file)
    if np.abs(depths - np.linspace(0, depths[-1], len(depths))).max() > 0.1 * gaps.min():
        voxels = _space_evenly(voxels, depths)
        notes.append(f"The slices are {gaps.min():.1f} to {gaps.max():.1f} mm apart, and were interpolated.")

    step = (positions[-1] - positions[0]) / (len(voxels) - 1)
    image = sitk.GetImageFromArray(voxels)
    image.SetOrigin(positions[0].tolist())
    image.SetSpacing([*series.pixel_spacing[::-1], float(np.linalg.norm(step))])
    image.SetDirection(np.column_stack([axes[:, :2], step / np.linalg.norm(step)]).ravel().tolist())
    if np.abs((positions[-1] - positions[0]) @ axes[:, :2]).max() > POSITION_TOLERANCE_MM:
        # Gantry tilt shears the grid, which NIfTI and many viewers cannot hold.
        spacing = [*image.GetSpacing()[:2], step @ axes[:, 2]]
        image = resample_box(image, bounds(image, axes), spacing, AIR_HU, axes)
    return image, notes


def _read_pixels(file: Path) -> Floats:
    try:
        image = sitk.ReadImage(file, sitk.sitkFloat32, "GDCMImageIO")
    except RuntimeError as error:
        raise InputError(f"The pixels of {file.name} cannot be read. Export the series again.") from error
    return np.asarray(sitk.GetArrayViewFromImage(image)[0].clip(AIR_HU, np.iinfo(np.int16).max))


def _space_evenly(voxels: np.ndarray, depths: Floats) -> np.ndarray:
    count = round(depths[-1] / np.median(np.diff(depths))) + 1
    places = np.interp(np.linspace(0, depths[-1], count), depths, np.arange(len(depths)))
    even = np.empty((count, *voxels.shape[1:]), voxels.dtype)
    for plane, place in zip(even, places, strict=True):
        below = min(int(place), len(depths) - 2)
        plane[:] = voxels[below] * (below + 1 - place) + voxels[below + 1] * (place - below)
    return even
