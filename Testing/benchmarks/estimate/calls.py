"""Right, wrong and indeterminate for each sex, in cross-validation."""

import SimpleITK as sitk

from inference_core.anatomy.surface import mask_to_mesh
from inference_core.study.metrics import count_calls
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
    return calls


def report(map):
    calls, is_female = for_each_person(map, judge_person), cohort().is_female.to_numpy()
    summaries = {title: count_calls([person[title] for person in calls], is_female) for title in calls[0]}
    return table(["Jaws", *CALL_HEADER], [row for item in summaries.items() for row in call_rows(*item)])
