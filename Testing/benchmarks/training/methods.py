"""Every method on the same folds of the real cohort, with the jaws as they were scanned and turned."""

import tempfile
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation
from trimesh import Trimesh, transform_points

from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.registration import Registration
from inference_core.anatomy.surface import mask_to_mesh
from inference_core.methods.pointnet.sampling import POINTS
from inference_core.report.presentation import metric
from inference_core.study.metrics import summarize
from inference_core.study.predictions import by_size_alone, predict
from inference_core.study.recipes import Fitted, Fitter
from inference_core.study.specimens import Preparation, Specimen, prepare
from Testing.benchmarks.tables import table
from tools.estimator.fitting import model_without
from tools.estimator.reference_jaws import FOLDS, cohort, specimens
from tools.reference_data import CHECKPOINTS

UNALIGNED, SHIPPED = "The paper's recipe, only centred, as published", "The shipped design"
RECIPES = {
    "Measurements": "measurements",
    "The paper's recipe": "paper",
    UNALIGNED: "paper",
    "Hierarchical PointNet++": "hierarchical",
    SHIPPED: None,
}


class Unaligned(Specimen):
    def jaw(self):
        jaw = super().jaw()
        fit, centring = jaw.registration, np.eye(4)
        centring[:3, 3] = -jaw.surface.centroid
        back = centring @ np.linalg.inv(fit.to_frame)
        moved = (transform_points(vertices, back) for vertices in (fit.stretched, fit.fitted))
        return Jaw(jaw.surface, Registration(centring, *moved), jaw.template)


def turned_copies(people):
    """As meshes, each at its own random rotation."""
    rng, entries = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as folder:
        for number, person in enumerate(people):
            mesh, file = mask_to_mesh(sitk.ReadImage(person.entry.path) > 0), Path(folder, f"{number}.ply")
            Trimesh(Rotation.random(rng=rng).apply(np.array(mesh.vertices)), mesh.faces).export(file)
            entries.append(replace(person.entry, path=file))
        return prepare(entries, Preparation(cache=CHECKPOINTS / "jaws"))


def judge_fold(poses, title, fold):
    """For each pose, the outcome of each of the fold's people."""
    if title == UNALIGNED:
        poses = [[Unaligned(**vars(person)) for person in pose] for pose in poses]
    is_tested = cohort().fold.to_numpy() == fold
    if title == SHIPPED:
        fitted = Fitted.of(model_without(fold))
    else:
        fitted = Fitter(RECIPES[title], POINTS, 0).fit(list(compress(poses[0], ~is_tested)))
    return [[predict(fitted, person).outcome for person in compress(pose, is_tested)] for pose in poses]


def report(map):
    upright, folds, is_female = (
        specimens("cohort.csv"),
        cohort().fold.to_numpy(),
        cohort().is_female.to_numpy(),
    )
    poses, order = [upright, turned_copies(upright)], np.argsort(folds, kind="stable")
    summaries = {"Size alone": [summarize(by_size_alone(upright, folds, pose), is_female) for pose in poses]}
    for title in RECIPES:
        by_pose = zip(*map(partial(judge_fold, poses, title), range(FOLDS)), strict=True)
        summaries[title] = [summarize([*chain(*by_fold)], is_female[order]) for by_fold in by_pose]
    return table(
        [
            "Method",
            "Jaws",
            "AUC",
            "Balanced accuracy",
            "Women lean right",
            "Men lean right",
            "Calls right / wrong",
        ],
        [
            row(title if pose == "Upright" else "", pose, summary)
            for title, both in summaries.items()
            for pose, summary in zip(("Upright", "Turned"), both, strict=True)
        ],
    )


def row(title, pose, summary):
    sexes = summary["female"], summary["male"]
    return [
        title,
        pose,
        *(metric(summary, name) for name in ("auc", "balanced_accuracy")),
        *("{count} of {of}".format(**sex["leans_right"]) for sex in sexes),
        " / ".join(str(sum(sex[call]["count"] for sex in sexes)) for call in ("right", "wrong")),
    ]
