"""Right, wrong and indeterminate for each sex, in cross-validation."""

import numpy as np
import SimpleITK as sitk

from inference_core.anatomy.surface import mask_to_mesh
from inference_core.study.metrics import auc, summarize
from Testing.benchmarks.estimate.people import (
    CALL_HEADER,
    call_of,
    call_rows,
    for_each_person,
    held_out,
    scaled,
)
from Testing.benchmarks.tables import table
from tools.estimator.reference_jaws import cohort

SCALES = (0.93, 1.07)


def judge_person(person):
    mesh, plain = mask_to_mesh(sitk.ReadImage(person.file) > 0), held_out(person, person.file)
    results = {
        "As they are": plain,
        **{f"\N{MULTIPLICATION SIGN} {scale}": held_out(person, scaled(mesh, scale)) for scale in SCALES},
        "`--own-population`": held_out(person, person.file, own_population=True),
    }
    calls = {title: call_of(result) for title, result in results.items()}
    calls["The discriminant alone"] = call_of(plain.discriminant.verdict)
    return calls, plain.aligned.vertices.var(0).sum()


def report(map):
    calls, sizes = zip(*for_each_person(map, judge_person), strict=True)
    is_female = cohort().is_female.to_numpy()
    summaries = {title: summarize([person[title] for person in calls], is_female) for title in calls[0]}
    areas = {title: summary["auc"] for title, summary in summaries.items()}
    areas["Size alone"] = auc(-np.array(sizes), is_female)
    return "\n\n".join(
        [
            table(["Jaws", *CALL_HEADER], [row for item in summaries.items() for row in call_rows(*item)]),
            table(
                ["Jaws", "AUC"],
                [
                    (title, "{:.3f} ({:.3f} to {:.3f})".format(area["value"], *area["interval"]))
                    for title, area in areas.items()
                ],
            ),
        ]
    )
