"""The small segmenter that ships in the package."""

from functools import cache

import numpy as np
import SimpleITK as sitk
import torch

from inference_core.formats.grids import AIR_HU, bounds, resample_box
from inference_core.formats.model_files import PRETRAINED, read_model_file
from inference_core.segmentation.network import Network, build_module

BUILTIN_FILE = PRETRAINED / "segmenter.safetensors"
BONE_HU = 175
RIM_MM = 2.5
MIN_PIECE_MM3 = 200


@cache
def load_builtin() -> Network:
    file = read_model_file(BUILTIN_FILE, "segmenter")
    module = build_module(file.metadata["config"])
    module.load_state_dict({name: torch.tensor(array) for name, array in file.arrays.items()})
    return Network(file.metadata["name"], module, file.metadata["config"], {1: "Mandible"}, 1)


def coarsen(scan: sitk.Image, network: Network) -> sitk.Image:
    """The scan at the network's spacing, averaged rather than skipped, which keeps thin bone."""
    spacing = np.array(network.config["resample_resolution"])
    factors = np.rint(spacing.min() / np.array(scan.GetSpacing())).clip(1, scan.GetSize()).astype(int)
    averaged = sitk.Clamp(sitk.BinShrink(scan, factors.tolist()), sitk.sitkFloat32, AIR_HU)
    return resample_box(averaged, bounds(averaged), spacing, AIR_HU)


def trim_to_bone(lead: sitk.Image, scan: sitk.Image) -> sitk.Image:
    """The predicted jaw on the grid of `scan`, less the soft tissue in its rim.

    The network learned from 4 mm voxels and draws wide of the bone, which would make women look male.
    Deeper voxels stay whatever their density, since marrow can be as dark as muscle.
    """
    depth = sitk.SignedMaurerDistanceMap(
        resample_box(lead, bounds(scan), 1.0, -1) > 0,
        insideIsPositive=True,
        squaredDistance=False,
        useImageSpacing=True,
    )
    core = (
        sitk.Resample(depth, scan, defaultPixelValue=-1) > RIM_MM - 0.5
    )  # depth is 0 on the outermost voxels
    bone = (sitk.Resample(lead, scan, defaultPixelValue=-1) > 0) & (scan > BONE_HU)
    pieces = sitk.ConnectedComponent(sitk.BinaryFillhole(bone | core))
    trimmed: sitk.Image = sitk.RelabelComponent(pieces, int(MIN_PIECE_MM3 / np.prod(scan.GetSpacing()))) > 0
    return trimmed
