"""Synthetic collections: the mean jaw, warped at random, with a known difference between the sexes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from inference_core.anatomy.surface import extreme
from inference_core.anatomy.template import Region, load_template
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.learning import Lesson, seeded
from inference_core.methods.pointnet.supervised import teach_sex
from inference_core.osteometry import DEFINITIONS, STABLE_MEASUREMENTS
from inference_core.progress import silent

SWELLING_MM, SWELLING_SD_MM = 3.0, 7.0


def planted_places():
    """On the mean jaw's left side: the front of the chin, the angle's rim, and the body's flat outer face."""
    template = load_template()
    chin, angle, body = (
        template.mesh.vertices[template.vertices_of(region, 1)]
        for region in (Region.CHIN, Region.ANGLE, Region.BODY)
    )
    middle = body[np.linalg.norm(body[:, 1:] - np.median(body[:, 1:], 0), axis=1) < 4]
    return {
        "chin": extreme(chin, (0, -1, -0.5)),
        "angle": extreme(angle, (1, 1, -1)),
        "body": extreme(middle, (1, 0, 0)),
    }


def distances_to(place, vertices):
    """On either side."""
    return np.linalg.norm(np.c_[np.abs(vertices[:, 0]), vertices[:, 1:]] - planted_places()[place], axis=1)


def synthetic_jaw(rng, scale=1.0, swollen=None):
    """In a random pose."""
    mesh = load_template().mesh
    vertices = np.array(mesh.vertices)
    if swollen:
        swelling = SWELLING_MM * np.exp(-0.5 * np.square(distances_to(swollen, vertices) / SWELLING_SD_MM))
        vertices += swelling[:, None] * mesh.vertex_normals
    waves = np.sin(vertices @ rng.normal(0, 1 / 30, (3, 12)) + rng.uniform(0, 2 * np.pi, 12))
    vertices = (vertices + waves @ rng.normal(0, 0.5, (12, 3))) * scale * rng.normal(1, 0.02, 3)
    vertices = Rotation.random(rng=rng).apply(np.array(vertices) * rng.normal(1, 0.02))
    return Trimesh(vertices + rng.uniform(-200, 200, 3), mesh.faces, process=False)


def write_cohort(folder, each, female_scale=1.0, swollen_in_men=None, seed=0):
    """Files named like `M_57_004.ply`."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(2 * each):
        sex, age = "MF"[number % 2], rng.integers(18, 94)
        jaw = synthetic_jaw(rng, female_scale) if sex == "F" else synthetic_jaw(rng, 1, swollen_in_men)
        jaw.export(folder / f"{sex}_{age}_{number:03}.ply")
    return folder


def taught_on_boxes(architecture, schedule, **changes):
    """An encoder and its history, from boxes of points of which the women's are flat."""
    is_female = np.arange(24) % 2 == 1
    with seeded(0):
        pools = [
            100 * torch.rand(2048, 3) * torch.tensor([1, 1, 1 - 0.6 * flat]).float() for flat in is_female
        ]
        encoder = Encoder(architecture, 512)
    lesson = replace(Lesson(pools, range(16), range(16, 24), 0, None, silent), **changes)
    return encoder, teach_sex(encoder, is_female, schedule, lesson)


def measurement_rows(each, female_scale=0.92, seed=0):
    """Size varies by 3% within a sex, and each measurement by 4% more."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(2 * each):
        size = rng.normal(1, 0.03) * (female_scale if number % 2 else 1)
        values = {
            name: DEFINITIONS[name].typical
            * rng.normal(1, 0.04)
            * (size if DEFINITIONS[name].unit == "mm" else 1)
            for name in STABLE_MEASUREMENTS
        }
        facts = {"id": f"p{number}", "sex": "MF"[number % 2], "age": int(rng.integers(18, 94))}
        rows.append(facts | {name: round(value, 1) for name, value in values.items()})
    return rows


def write_rows(rows, path):
    pd.DataFrame(rows).to_csv(path, index=False)
    return path
