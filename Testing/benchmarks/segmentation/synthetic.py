"""Precision on synthetic CTs of people whom the refiner never saw."""

from itertools import count

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation
from scipy.special import logit

import inference_core
from Testing.benchmarks.segmentation.scoring import BREADTHS, dice
from Testing.benchmarks.tables import table, with_interval
from tools.synthetic.people import load_person, split
from tools.synthetic.scanner import lay_head, scan
from tools.synthetic.tissues import Traits

BOX = np.array([[-90.0, -88, -70], [90, 88, 80]])
VOXELS = {"0.5 mm": (1, 1, 1), "1 mm": (2, 2, 2), "3 mm": (2, 2, 6)}  # in steps of 0.5 mm
DRY = "1 mm, dry"
LENGTHS = (*BREADTHS, "ramus_height")


def score_person(mask_file, seed):
    """With the bite closed. Every other person has six metal fillings."""
    person, rng = load_person(mask_file), np.random.default_rng([1, seed])
    pose = Rotation.from_euler("xyz", rng.uniform(-8, 8, 3), degrees=True)
    head = lay_head(person, Traits(fillings=6 * (seed % 2)), pose, BOX, np.full(3, 0.5), rng)
    truth = inference_core.estimate(head.image(head.tissues.jaw_distance) < 0)
    scores = {name: _score(head, factors, truth, rng) for name, factors in VOXELS.items()}
    bare, anyhow = Traits(has_flesh=False, has_skull=False), Rotation.random(rng=rng)
    head = lay_head(person, bare, anyhow, np.array([[-95.0] * 3, [95] * 3]), np.ones(3), rng)
    return scores | {DRY: _score(head, (1, 1, 1), truth, rng)}


def _score(head, factors, truth, rng):
    try:
        found = inference_core.estimate(scan(head, np.array(factors), rng))
    except inference_core.InputError:
        return None
    if found.method != "pointnet":
        return None
    distance = sitk.Resample(head.image(head.tissues.jaw_distance), found.mask, defaultPixelValue=99)
    above = (
        sitk.Resample(head.image((head.tissues.skull | head.tissues.upper_teeth).float()), found.mask) > 0.5
    )
    return {
        "dice": dice(found.mask, distance < 0),
        "taken_in": sitk.GetArrayFromImage(above & found.mask).sum() * np.prod(above.GetSpacing()) / 1000,
        "log_odds": logit(found.p_female) - logit(truth.p_female),
        **{name: found.measurements[name] - truth.measurements[name] for name in LENGTHS},
    }


def report(map):
    people = list(map(score_person, split()[1], count()))
    header = ["Slices", *VOXELS, DRY]
    columns = [_summary([person[name] for person in people]) for name in header[1:]]
    return table(header, [(row, *(column[row] for column in columns)) for row in columns[0]])


def _summary(scores):
    estimated = [score for score in scores if score]
    values = {name: np.array([score[name] for score in estimated]) for name in estimated[0]}
    return {
        "Estimated as whole": f"{len(estimated)} of {len(scores)}",
        "Median Dice": with_interval(values["dice"], np.median, ".3f"),
        "Lowest Dice": f"{values['dice'].min():.3f}",
        **{f"Bias in `{name}`, mm": with_interval(values[name], np.mean, "+.2f") for name in LENGTHS},
        "Largest error in those three, mm": f"{max(np.abs(values[name]).max() for name in LENGTHS):.1f}",
        "Mean shift in log-odds of female": with_interval(values["log_odds"], np.mean, "+.2f"),
        "Largest shift": f"{np.abs(values['log_odds']).max():.2f}",
        "Most skull and upper teeth taken in, ml": f"{values['taken_in'].max():.2f}",
    }
