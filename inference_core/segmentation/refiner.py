"""From an outline at 2 mm to the bone's boundary, to a fraction of a voxel."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import SimpleITK as sitk
import torch

from inference_core.arrays import Floats
from inference_core.device import on_best_device
from inference_core.formats.grids import box_around, image_like, steady
from inference_core.progress import Progress
from inference_core.segmentation.calibration import View
from inference_core.segmentation.network import load_builtin, normalize
from inference_core.segmentation.pieces import Bone
from inference_core.segmentation.runner import draw_jaw

OUTLINE_REACH_MM = 5.0
MARGIN_MM = 9.0
SIDE_MULTIPLE = 8  # voxels: the network halves its grid three times


def refiner_input(hounsfield: sitk.Image, outline: sitk.Image, config: Mapping[str, Any]) -> torch.Tensor:
    """(2, x, y, z): the scan, and how far inside the 0/1 outline each voxel lies. Both share a grid."""
    depth = sitk.SignedMaurerDistanceMap(outline, True, squaredDistance=False, useImageSpacing=True)
    scan, inside = (torch.from_numpy(sitk.GetArrayFromImage(image).T) for image in (hounsfield, depth))
    return torch.stack([normalize(scan, config), 0.3 * torch.tanh(inside / OUTLINE_REACH_MM)])


def refine(view: View, outline: Bone, upright: Floats, progress: Progress) -> sitk.Image:
    """The mandible's lead. The network has batch norm, so it can take the whole jaw at once."""
    progress("Refining the boundary", 0)
    refiner = load_builtin("refiner")
    box, step = outline.box(MARGIN_MM, upright), refiner.spacing_mm
    size = np.ceil(steady(np.ptp(box, axis=0) / step / SIDE_MULTIPLE)) * SIDE_MULTIPLE
    hounsfield = view.sample(box_around(box.mean(0), (size - 1) * step / 2), step, upright)
    inputs = refiner_input(hounsfield, draw_jaw(outline.lead, hounsfield), refiner.config)
    logits = on_best_device(lambda device: refiner.logits(inputs.to(device)).cpu())
    return image_like(hounsfield, (logits[1] - logits[0]).numpy().T)
