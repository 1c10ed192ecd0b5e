"""Whole synthetic heads as patients. They have what OpenKBP lacks: a skull, both condyles, and dry bone."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk
import torch
from scipy.spatial.transform import Rotation

from inference_core.formats.grids import AIR_HU, bounds, crop_to_content, resample_box, resample_scan
from inference_core.segmentation.calibration import immerse
from tools.segmenter.openkbp import Patient
from tools.synthetic.fields import grid_positions
from tools.synthetic.people import HEAD_BOX, Person, load_person, split
from tools.synthetic.scanner import Head, lay_head, scan
from tools.synthetic.tissues import Traits

HEADS = 100
PAINTING_STEP_MM = 2.0


def synthetic_patients(spacing_mm: float) -> list[Patient]:
    rng, files = np.random.default_rng(0), [None, *split()[0]]
    return [_patient(load_person(files[index % len(files)]), spacing_mm, rng) for index in range(HEADS)]


def _patient(person: Person, spacing_mm: float, rng: np.random.Generator) -> Patient:
    has_flesh = rng.random() < 0.55
    traits = replace(Traits.random(rng), has_flesh=has_flesh, has_skull=has_flesh or rng.random() < 0.7)
    head = lay_head(person, traits, Rotation.identity(), HEAD_BOX, np.full(3, PAINTING_STEP_MM), rng)
    if not has_flesh and rng.random() < 0.5:
        _add_table(head, rng)
    ct = resample_scan(scan(head, np.ones(3), rng), HEAD_BOX, spacing_mm)
    hounsfield = sitk.GetArrayFromImage(ct if has_flesh else immerse(ct)).T
    distance = resample_box(head.image(head.tissues.jaw_distance), HEAD_BOX, spacing_mm, 20)
    mandible = (0.5 - (sitk.GetArrayFromImage(distance).T - 0.5) / spacing_mm).clip(0, 1)  # a little generous
    channels = np.stack([hounsfield - AIR_HU, mandible, np.zeros_like(mandible)])
    centre = bounds(crop_to_content(distance < 0)).mean(0) - distance.GetOrigin()
    return Patient(torch.from_numpy(channels).float().contiguous(), np.full(3, spacing_mm), centre, True)


def _add_table(head: Head, rng: np.random.Generator) -> None:
    """A sheet of plastic that the bone rests on."""
    voxels = head.tissues.hounsfield
    down = torch.from_numpy(Rotation.random(rng=rng).as_matrix()[0]).float()
    depth = grid_positions(HEAD_BOX, np.array(voxels.shape)) @ down
    depth -= depth[(head.tissues.jaw_distance < 0) | (voxels > 0)].max()
    voxels[(depth > 0) & (depth < rng.uniform(2, 10))] = rng.uniform(-500, 250)
