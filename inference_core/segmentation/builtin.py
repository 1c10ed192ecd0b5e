"""The small segmenter that ships in the package."""

from functools import cache

import numpy as np
import SimpleITK as sitk
import torch

from inference_core.anatomy.jaw import align_jaw
from inference_core.anatomy.surface import mask_to_mesh, outer_surfaces
from inference_core.anatomy.template import MIRROR, SUPINE_PITCH
from inference_core.formats.grids import AIR_HU, bounds, box_around, crop_to_box, resample_box
from inference_core.formats.model_files import PRETRAINED, read_model_file
from inference_core.progress import Progress, silent
from inference_core.segmentation.network import Network, build_module
from inference_core.segmentation.runner import draw_jaw, run_network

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


def coarsen(scan: sitk.Image) -> sitk.Image:
    """The scan at the network's spacing, averaged rather than skipped, which keeps thin bone."""
    averaged = _average(scan)
    return resample_box(averaged, bounds(averaged), _spacing(), AIR_HU)


def redraw_upright(scan: sitk.Image, first_jaw: sitk.Image, progress: Progress) -> sitk.Image:
    """The mandible's lead once more, with the jaw centred and posed as in training, and also mirrored.

    The first pass draws a turned head's condyles millimetres short. This one hardly depends on the pose.
    """
    network = load_builtin()
    surface = outer_surfaces(mask_to_mesh(first_jaw))[0]
    from_frame = np.linalg.inv(align_jaw(surface).registration.to_frame)
    upright, centre = from_frame[:3, :3] @ SUPINE_PITCH.T, from_frame[:3, 3]
    half_window = (np.array(network.config["roi_size"]) - 1) * _spacing() / 2
    averaged = _average(crop_to_box(scan, box_around(centre, float(np.linalg.norm(half_window)))))

    leads: list[sitk.Image] = []
    for axes in (upright, upright * MIRROR):
        progress("Outlining the mandible", len(leads) / 2)
        window = resample_box(averaged, box_around(centre @ axes, half_window), _spacing(), AIR_HU, axes)
        posed = sitk.Image(window)
        posed.SetDirection(np.eye(3).ravel().tolist())
        lead = run_network(network, posed, bounds(posed), "", silent).mandible_lead
        lead.CopyInformation(window)
        leads.append(lead)
    mean: sitk.Image = (leads[0] + sitk.Resample(leads[1], leads[0])) * 0.5
    return mean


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
    # The depth is 0 on the outermost voxels, half a voxel inside the boundary.
    core = sitk.Resample(depth, scan, defaultPixelValue=-1) > RIM_MM - 0.5
    bone = draw_jaw(lead, scan) & (scan > BONE_HU)
    pieces = sitk.ConnectedComponent(sitk.BinaryFillhole(bone | core))
    trimmed: sitk.Image = sitk.RelabelComponent(pieces, int(MIN_PIECE_MM3 / np.prod(scan.GetSpacing()))) > 0
    return trimmed


def _spacing() -> float:
    return float(load_builtin().config["resample_resolution"][0])


def _average(scan: sitk.Image) -> sitk.Image:
    factors = np.rint(_spacing() / np.array(scan.GetSpacing())).clip(1, scan.GetSize()).astype(int)
    averaged: sitk.Image = sitk.Clamp(sitk.BinShrink(scan, factors.tolist()), sitk.sitkFloat32, AIR_HU)
    return averaged
