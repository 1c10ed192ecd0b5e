"""The OpenKBP patients, split once, with the parts of their masks that cannot be trusted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import SimpleITK as sitk
import torch
from scipy import ndimage

from tools.reference_data import data_folder

HELD_OUT_PATIENTS = 30
# Many contours stop below the condyles. A whole jaw ends in a small top slice, under more skull.
MAX_TOP_SLICE_MM2 = 210
MIN_CT_ABOVE_MM = 10
UNCERTAIN_REACH_MM = 30


@dataclass(frozen=True)
class Patient:
    channels: torch.Tensor  # (3, x, y, z): HU above air, mandible, 1 where the mask is not trusted
    spacing: np.ndarray
    jaw_centre: np.ndarray  # mm from the first voxel
    is_whole: bool


def split() -> tuple[list[str], list[str]]:
    """Training and held-out patient ids."""
    ids = np.random.default_rng(0).permutation(sorted(_index().index)).tolist()
    return ids[HELD_OUT_PATIENTS:], ids[:HELD_OUT_PATIENTS]


def read_images(patient_id: str) -> tuple[sitk.Image, sitk.Image]:
    folder = data_folder() / "ct" / "openkbp"
    return (
        sitk.ReadImage(folder / f"{patient_id}_ct.nrrd"),
        sitk.ReadImage(folder / f"{patient_id}_mandible.nrrd"),
    )


def load_patient(patient_id: str) -> Patient:
    ct, mask_image = read_images(patient_id)
    spacing = np.array(ct.GetSpacing())
    above_air = sitk.GetArrayFromImage(ct).T + 1024.0
    mask = sitk.GetArrayFromImage(mask_image).T > 0
    voxels = np.argwhere(mask)
    top = voxels[:, 2].max()
    is_whole = (
        mask[:, :, top].sum() * spacing[0] * spacing[1] <= MAX_TOP_SLICE_MM2
        and _index().ct_above_mask_mm[patient_id] >= MIN_CT_ABOVE_MM
    )
    untrusted = mask & (above_air == 0)
    if not is_whole:
        upper_part = mask.copy()
        upper_part[:, :, : top - 3] = False
        near = ndimage.distance_transform_edt(~upper_part, spacing) < UNCERTAIN_REACH_MM
        near[:, :, : top + 1] = False
        untrusted |= near & (above_air > 0)
    channels = torch.from_numpy(np.stack([above_air, mask, untrusted]).astype(np.float32))
    centre = (voxels.min(0) + voxels.max(0)) / 2 * spacing
    return Patient(channels.contiguous(), spacing, centre, bool(is_whole))


def _index() -> pd.DataFrame:
    return pd.read_csv(data_folder() / "ct" / "openkbp" / "index.csv", index_col="id")
