"""How far the log-odds move when the file, the tool or the ridge changes, and the bone does not."""

import numpy as np
import SimpleITK as sitk

from inference_core.anatomy.surface import mask_to_mesh
from Testing.benchmarks.estimate.people import for_each_person, held_out, log_odds
from Testing.benchmarks.tables import table
from Testing.standins import altered_jaws as altered
from tools.estimator.reference_jaws import prepared
from tools.reference_data import data_folder

FILE_CHANGES = {
    "Turned and moved": altered.moved,
    "Mirrored": altered.mirrored,
    "Vertices and faces reordered": altered.reordered,
    "Faces wound at random": altered.rewound,
    "In metres": altered.in_metres,
}
SURFACE_CHANGES = {
    "5,000 faces": lambda jaw: altered.remeshed(jaw, 5000),
    "Over 2 million faces": lambda jaw: altered.remeshed(jaw, 2_000_000),
    "Inner walls": altered.with_inner_walls,
    "0.5 mm thicker": lambda jaw: altered.thickened(jaw, 0.5),
    "0.5 mm thinner": lambda jaw: altered.thickened(jaw, -0.5),
    "Teeth added": lambda jaw: altered.with_teeth(jaw, data_folder() / "label-maps" / "dental-cbct.nii.gz"),
    **{f"Ridge resorbed by {mm} mm": lambda jaw, mm=mm: altered.resorbed(jaw, mm) for mm in (5, 10, 15)},
}


def _sources(person):
    mesh, rng = mask_to_mesh(sitk.ReadImage(person.file) > 0), np.random.default_rng(person.name)
    for title, change in FILE_CHANGES.items():
        yield title, change(mesh, rng)
    for title, change in SURFACE_CHANGES.items():
        yield title, change(prepared(person.file).whole_jaw)
    if (other := person.file.parent.with_name("radiographer") / person.file.name).exists():
        yield "The other rater's contour", other


def shifts_of(person):
    plain, shifts = held_out(person, person.file), {}
    for title, source in _sources(person):
        result = held_out(person, source)
        shifts[title] = result and (
            abs(log_odds(result) - log_odds(plain)),
            result.method != plain.method,
            {result.sex, plain.sex} == {"male", "female"},
        )
    return shifts


def report(map):
    people, rows = for_each_person(map, shifts_of), []
    for title in max(people, key=len):
        outcomes = [person[title] for person in people if title in person]
        shifts, as_damaged, flips = np.array([outcome for outcome in outcomes if outcome]).T
        high, highest = np.percentile(shifts, [90, 100])
        counts = int(flips.sum()), int(as_damaged.sum()), outcomes.count(None)
        rows.append([title, len(outcomes), f"{high:.2f}", f"{highest:.2f}", *counts])
    return table(
        ["Change", "Jaws", "90th percentile", "Largest", "Calls reversed", "Taken as damaged", "Refused"],
        rows,
    )
