"""Parallel slices on a regular grid, whatever their tilt and spacing."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.conventions import PADDING_HU, POSITIONS_FIELD, check_voxel_count
from inference_core.formats.grids import bounds, resample_box, steady
from inference_core.formats.scans import Scan, Slices, mark_padding

FINE_RUN = 10  # slices: a run this long sets the spacing of an uneven series
SAME_PLACE_MM = 0.01


@dataclass(frozen=True)
class Stack:
    name: str  # for messages
    positions: Floats  # of each slice's first pixel, in the order of the normal
    axes: Floats  # columns: along a row, down a column, and the normal
    size: tuple[int, ...]  # of a slice, x first
    pixel_spacing: Floats  # x first

    @property
    def depths(self) -> Floats:
        return np.asarray(self.positions @ self.axes[:, 2])


def scan_of_image(image: sitk.Image) -> Scan:
    """Its slices lie where its `POSITIONS_FIELD` says, if it has one."""
    if not image.HasMetaDataKey(POSITIONS_FIELD):
        return Scan(mark_padding(image))
    try:
        positions = np.array(json.loads(image.GetMetaData(POSITIONS_FIELD)), float)
    except (TypeError, ValueError):
        positions = np.empty(0)
    if positions.shape != (image.GetDepth(), 3) or not np.isfinite(positions).all():
        raise InputError(f"The image's {POSITIONS_FIELD} is not one position for each slice.")
    across, down, _ = np.reshape(image.GetDirection(), (3, 3)).T
    axes = np.column_stack([across, down, np.cross(across, down)])
    order = np.argsort(positions @ axes[:, 2])
    stack = Stack("The scan", positions[order], axes, image.GetSize()[:2], np.array(image.GetSpacing()[:2]))
    voxels = sitk.GetArrayViewFromImage(image)
    return assemble(stack, (voxels[index].astype(np.float32) for index in order))


def assemble(stack: Stack, slices: Iterator[Floats]) -> Scan:
    depths, notes = stack.depths, []
    gaps = np.diff(depths)
    if gaps.min() < SAME_PLACE_MM:
        raise InputError(f"{stack.name} has two slices at one position. Export a single acquisition.")
    even = np.linspace(depths[0], depths[-1], len(depths))
    if np.abs(depths - even).max() > 0.1 * gaps.min():
        step = np.sort(gaps)[min(FINE_RUN, len(gaps) // 2)]
        even = np.linspace(depths[0], depths[-1], round(float(steady(gaps.sum() / step))) + 1)
        notes.append(f"The slices are {gaps.min():.1f} to {gaps.max():.1f} mm apart, and were interpolated.")
    check_voxel_count([len(even), *stack.size])
    return Scan(_on_grid(stack, slices, even), tuple(notes), Slices(stack.axes[:, 2], depths))


def _on_grid(stack: Stack, slices: Iterator[Floats], depths: Floats) -> sitk.Image:
    axes, pixel = stack.axes, stack.pixel_spacing.min()
    offsets = (stack.positions - stack.positions[0]) @ axes
    drift = offsets[-1] / offsets[-1, 2]
    if np.abs(offsets - offsets[:, 2:] * drift).max() > 0.5 * pixel:
        raise InputError(f"{stack.name} has slices shifted against each other. Export a single acquisition.")

    image = sitk.Image([*stack.size, len(depths)], sitk.sitkInt16)
    for index, plane in enumerate(_planes_at(stack, slices, depths)):
        if (plane.max() >= 2**15 or plane.min() < -(2**15)) and image.GetPixelID() == sitk.sitkInt16:
            image = sitk.Cast(image, sitk.sitkInt32)  # unsigned grey values, as from a cone beam
        stored = np.rint(plane).astype(sitk.GetArrayViewFromImage(image).dtype)
        image[:, :, index] = sitk.GetImageFromArray(stored)

    image = mark_padding(image)
    step = axes @ drift * (depths[1] - depths[0])
    image.SetOrigin(stack.positions[0].tolist())
    image.SetSpacing([*stack.pixel_spacing, float(np.linalg.norm(step))])
    if np.abs(offsets[-1, :2]).max() < 0.1 * pixel:
        image.SetDirection(axes.ravel().tolist())
        return image
    # Gantry tilt shears the grid, which NIfTI and many viewers cannot hold.
    image.SetDirection(np.column_stack([axes[:, :2], step / np.linalg.norm(step)]).ravel().tolist())
    spacing = [*image.GetSpacing()[:2], depths[1] - depths[0]]
    check_voxel_count((np.ptp(bounds(image, axes), axis=0) / spacing + 1).astype(int).tolist())
    return resample_box(image, bounds(image, axes), spacing, PADDING_HU, axes)


def _planes_at(stack: Stack, slices: Iterator[Floats], depths: Floats) -> Iterator[Floats]:
    """Interpolated between the two nearest slices, which are all that is held in memory."""
    below, above, passed = next(slices), next(slices), 0
    for place in steady(np.interp(depths, stack.depths, np.arange(len(stack.depths)))).round(1):
        while place > passed + 1:
            below, above, passed = above, next(slices), passed + 1
        share = np.float32(place - passed)
        yield below + share * (above - below) if share % 1 else (above if share else below)
