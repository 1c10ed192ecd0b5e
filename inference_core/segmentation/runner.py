"""Sliding-window inference over one box of a scan, for any Auto3DSeg checkpoint."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np
import SimpleITK as sitk
import torch
from monai.data.utils import compute_importance_map
from torch import Tensor

from inference_core.arrays import Floats
from inference_core.device import best_device
from inference_core.formats.grids import AIR_HU, bounds, crop_to_box, image_like, resample_box, steady
from inference_core.progress import Progress
from inference_core.segmentation.network import Network, normalize

MIN_OVERLAP = 0.25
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
) -> Prediction:
    """`box` is (2, 3) mm along `axes`, which the network takes for LPS. It grows to a whole window."""
    prepared = _prepare(network, scan, box, np.eye(3) if axes is None else axes)
    voxels = torch.from_numpy(sitk.GetArrayFromImage(prepared)).permute(2, 1, 0)
    labels = np.zeros(voxels.shape[::-1], np.uint8)
    lead = np.full(voxels.shape[::-1], NOT_MANDIBLE, np.float32)
    for depth, logits in _blended_planes(network, voxels, overlap, stage, progress):
        labels[depth] = logits.max(0).indices.T.cpu().numpy()
        mandible = logits[network.mandible_label].clone()
        logits[network.mandible_label] = -torch.inf
        lead[depth] = (mandible - logits.amax(0)).nan_to_num(NOT_MANDIBLE).T.cpu().numpy()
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


def window_starts(length: int, window: int, overlap: float = MIN_OVERLAP) -> list[int]:
    """The fewest evenly spread windows that cover `length` with enough overlap."""
    count = 1 + ceil((length - window) / (window * (1 - overlap)))
    return [round(start) for start in np.linspace(0, length - window, count)]


@torch.no_grad()
def _blended_planes(
    network: Network, voxels: Tensor, overlap: float, stage: str, progress: Progress
) -> Iterator[tuple[int, Tensor]]:
    """Each axial plane's Gaussian-blended logits (classes, x, y), NaN where no window was needed.

    Only one window's depth of logits is held at a time: a whole head's would take over 8 GB.
    """
    device = best_device()
    module = network.on(device)
    width, length, height = window = tuple(network.config["roi_size"])
    xs, ys, zs = map(window_starts, voxels.shape, window, [overlap] * 3)
    importance = compute_importance_map(window, mode="gaussian", device=device)
    tissue = normalize(torch.tensor(TISSUE_HU), network.config)
    # The last channel sums the weights. Planes are kept in a ring, at their depth modulo its height.
    ring = torch.zeros(
        height, network.config["network"]["out_channels"] + 1, *voxels.shape[:2], device=device
    )

    for layer, (z, next_z) in enumerate(zip(zs, [*zs[1:], voxels.shape[2]], strict=True)):
        for index, (x, y) in enumerate(product(xs, ys)):
            progress(stage, (layer + index / (len(xs) * len(ys))) / len(zs))
            patch = voxels[x : x + width, y : y + length, z : z + height]
            if patch.max() < tissue:
                continue
            with torch.autocast(device.type, enabled=device.type == "cuda"):
                logits = module(patch[None, None].to(device, memory_format=torch.channels_last_3d))[0]
            for offset in range(height):
                plane = ring[(z + offset) % height, :, x : x + width, y : y + length]
                plane[:-1] += logits[..., offset] * importance[..., offset]
                plane[-1] += importance[..., offset]
        for depth in range(z, next_z):
            plane = ring[depth % height]
            yield depth, plane[:-1] / plane[-1]
            plane.zero_()
    progress(stage, 1.0)
