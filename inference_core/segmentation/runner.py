"""Sliding-window inference over one box of a scan, for any Auto3DSeg checkpoint."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import SimpleITK as sitk
import torch
from monai.data.utils import compute_importance_map
from torch import Tensor

from inference_core.arrays import Floats, Integers
from inference_core.device import best_device, on_best_device
from inference_core.formats.grids import (
    AIR_HU,
    bounds,
    crop_to_box,
    image_like,
    physical_to_index,
    resample_box,
    steady,
)
from inference_core.progress import Progress
from inference_core.segmentation.network import Network, normalize
from inference_core.segmentation.windows import MIN_OVERLAP, Corner, covering_windows, windows_with_a_say

TISSUE_HU = -200.0
NOT_MANDIBLE = -20.0
_RAS_AXES = np.diag([-1.0, -1.0, 1.0])


@dataclass(frozen=True)
class Prediction:
    """On the network's own grid."""

    labels: sitk.Image
    mandible_lead: sitk.Image  # its logit less the best other: the boundary, at 0, interpolates smoothly


def run_network(
    network: Network,
    scan: sitk.Image,
    box: Floats,
    stage: str,
    progress: Progress,
    axes: Floats | None = None,
    overlap: float = MIN_OVERLAP,
    focus: Floats | None = None,
) -> Prediction:
    """`box` is (2, 3) mm along `axes`, which the network takes for LPS. It grows to a whole window.

    With a `focus` of (n, 3) positions, windows that have little say there are left out.
    """
    prepared = _prepare(network, scan, box, np.eye(3) if axes is None else axes)
    voxels = torch.from_numpy(sitk.GetArrayFromImage(prepared)).permute(2, 1, 0)
    size, tissue = network.config["roi_size"], normalize(torch.tensor(TISSUE_HU), network.config)
    windows = [
        corner
        for corner in covering_windows(voxels.shape, size, overlap)
        if voxels[tuple(map(slice, corner, np.add(corner, size)))].amax() >= tissue
    ]
    if focus is not None:
        windows = windows_with_a_say(windows, size, physical_to_index(prepared, focus))

    def predict(device: torch.device) -> tuple[Integers, Floats]:
        name = stage if device == best_device() else f"{stage} on the CPU, as the GPU's memory ran out"
        return _predict(network, voxels.to(device), windows, partial(progress, name))

    labels, lead = on_best_device(predict)
    return Prediction(image_like(prepared, labels), image_like(prepared, lead))


def draw_jaw(lead: sitk.Image, scan: sitk.Image) -> sitk.Image:
    """Where the mandible leads, as 1 on 0 on the grid of `scan`."""
    jaw: sitk.Image = sitk.Resample(lead, scan, defaultPixelValue=NOT_MANDIBLE) > 0
    return jaw


def grid_spacing(network: Network, scan: sitk.Image, axes: Floats) -> Floats:
    """Auto3DSeg leaves an axis alone if its spacing is near the network's."""
    own = np.array(scan.GetSpacing())[np.abs(axes.T @ np.reshape(scan.GetDirection(), (3, 3))).argmax(1)]
    target = np.array(network.config.get("resample_resolution") or own)
    return np.where(np.abs(own / target - 1) <= 0.25, own, target)


def _prepare(network: Network, scan: sitk.Image, box: Floats, axes: Floats) -> sitk.Image:
    """In Auto3DSeg's order: intensity, orientation, spacing. The box is physical, so none shifts it."""
    config, spacing = network.config, grid_spacing(network, scan, axes)
    first, last = bounds(scan, axes)
    steps = np.maximum(np.ceil((box[1] - box[0]) / spacing - 1e-3), np.array(config["roi_size"]) - 1)
    size = steps * spacing
    start = np.maximum(np.minimum(box.mean(0) - size / 2, last - size), first)
    start = first + np.round(steady((start - first) / spacing)) * spacing  # on the scan's voxels, if kept
    grid = np.array([start, start + size])

    crop = crop_to_box(scan, grid, axes)
    hounsfield = torch.from_numpy(sitk.GetArrayFromImage(crop).astype(np.float32))
    normalized = image_like(crop, normalize(hounsfield, config).numpy())
    flips = _RAS_AXES if config.get("orientation_ras", False) else np.eye(3)
    air = float(normalize(torch.tensor(AIR_HU), config))
    return resample_box(normalized, np.sort(grid @ flips, 0), spacing, air, axes @ flips)


def _predict(
    network: Network, voxels: Tensor, windows: Sequence[Corner], progress: Callable[[float], None]
) -> tuple[Integers, Floats]:
    """The labels and the mandible's lead, z first, from the windows' Gaussian-blended logits.

    Only one window's depth of logits is held at a time: a whole head's would take over 8 GB.
    """
    device, size = voxels.device, tuple(network.config["roi_size"])
    width, length, height = size
    importance = compute_importance_map(size, mode="gaussian", device=device)
    labels = np.zeros(voxels.shape[::-1], np.uint8)
    lead = np.full(voxels.shape[::-1], NOT_MANDIBLE, np.float32)
    # The last channel sums the weights. Planes are kept in a ring, at their depth modulo its height.
    classes = network.config["network"]["out_channels"]
    ring = torch.zeros(classes + 1, *voxels.shape[:2], height, device=device)

    for done, ((x, y, z), (*_, next_z)) in enumerate(pairwise([*windows, (0, 0, voxels.shape[2])])):
        progress(done / len(windows))
        logits = network.logits(voxels[None, x : x + width, y : y + length, z : z + height])
        for in_ring, in_window in _ring_slices(z, height, height):
            sums, weights = ring[:, x : x + width, y : y + length, in_ring], importance[..., in_window]
            sums[:-1].addcmul_(logits[..., in_window], weights)
            sums[-1] += weights
        del logits  # before the next window needs the room
        for in_ring, finished in _ring_slices(z, min(next_z - z, height), height):
            found = _decide(ring[..., in_ring], network.mandible_label)
            labels[z:][finished], lead[z:][finished] = (part.cpu().numpy().T for part in found)
            ring[..., in_ring] = 0
    progress(1.0)
    return labels, lead


def _ring_slices(start: int, count: int, height: int) -> Iterator[tuple[slice, slice]]:
    """Where `count` planes from `start` lie in the ring and among themselves: in two runs if they wrap."""
    first = start % height
    before_wrap = min(count, height - first)
    if before_wrap:
        yield slice(first, first + before_wrap), slice(before_wrap)
    if count > before_wrap:
        yield slice(count - before_wrap), slice(before_wrap, count)


def _decide(sums: Tensor, mandible: int) -> tuple[Tensor, Tensor]:
    """Labels and lead. Where no window was run, that is 0 and `NOT_MANDIBLE`."""
    best, labels = sums[0].clone(), torch.zeros_like(sums[0], dtype=torch.uint8)
    for other in range(1, len(sums) - 1):  # several times quicker than `max` with its indices
        if other != mandible:
            labels.masked_fill_(sums[other] > best, other)
            torch.maximum(best, sums[other], out=best)
    lead = ((sums[mandible] - best) / sums[-1]).nan_to_num_(NOT_MANDIBLE)
    return labels.masked_fill_(lead > 0, mandible), lead
