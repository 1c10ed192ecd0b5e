"""How a collection's jaws vary: a map that never saw their sex, and each sex's mean."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from trimesh import Trimesh

from inference_core.anatomy.correspondence import on_surface, symmetric
from inference_core.anatomy.registration import centroid_size
from inference_core.anatomy.template import load_template
from inference_core.arrays import Floats
from inference_core.errors import InputError
from inference_core.formats.meshes import write_vtk
from inference_core.methods.pointnet.autoencoder import PUBLISHED_SCHEDULE, teach_shape
from inference_core.methods.pointnet.learning import History
from inference_core.methods.pointnet.sampling import POINTS
from inference_core.progress import Progress, silent, steps, within
from inference_core.report.results_table import write_table
from inference_core.report.rows import flatten
from inference_core.study.choices import check_points, check_seed
from inference_core.study.collection import Cohort, Collection, PathName, describe_reasons, gather
from inference_core.study.findings import RECORD_VERSION
from inference_core.study.recipes import Embedder, lesson_of
from inference_core.study.specimens import Specimen
from inference_core.study.study_folder import check_folder

FILES = ("exploration.json", "exploration.html", "map.csv", "mean-female.vtk", "mean-male.vtk")
MIN_JAWS = 6
MIN_FOR_A_MEAN = 3
PERPLEXITY = 30


@dataclass(frozen=True, repr=False)
class Exploration:
    collection: Collection
    people: Sequence[Specimen]  # those with a whole jaw
    embeddings: Floats  # (people, 256)
    map: Floats  # (people, 2)
    history: History
    means: dict[str, Trimesh]  # by sex; empty unless there are enough of both
    left_out: dict[str, str]
    warnings: Sequence[str]

    @property
    def marked(self) -> dict[str, Specimen]:
        """Five different people: one in a corner of the map would be two extremes."""
        (x, y), from_centre = self.map.T, np.linalg.norm(self.map - self.map.mean(0), axis=1)
        ranks = {"leftmost": x, "rightmost": -x, "lowest": y, "highest": -y, "central": from_centre}
        chosen: dict[str, int] = {}
        for place, rank in ranks.items():
            chosen[place] = next(index for index in rank.argsort() if index not in chosen.values())
        return {place: self.people[index] for place, index in chosen.items()}

    @property
    def female_size(self) -> float:
        """Of the mean jaws, over the male's."""
        return centroid_size(self.means["female"].vertices) / centroid_size(self.means["male"].vertices)

    @property
    def differences(self) -> dict[str, Floats]:
        """At each vertex, the millimetres by which the mean female surface lies outside the male."""
        if not self.means:
            return {}
        female, male = self.means["female"], self.means["male"]
        resized = (female.vertices - female.vertices.mean(0)) / self.female_size + male.vertices.mean(0)
        shapes = {"Difference": female.vertices, "ShapeDifference": resized}
        return {
            name: ((shape - male.vertices) * male.vertex_normals).sum(1) for name, shape in shapes.items()
        }

    def record(self) -> dict[str, Any]:
        counts = Counter(person.entry.sex or "unknown" for person in self.people)
        return {
            "format_version": RECORD_VERSION,
            "people": {sex: counts[sex] for sex in ("female", "male", "unknown")},
            "specimens": {place: person.entry.name for place, person in self.marked.items()},
            "female_size": round(self.female_size, 3) if self.means else None,
            "chamfer_by_epoch": np.round(self.history, 3).tolist(),
            "left_out": self.left_out,
            "warnings": list(self.warnings),
        }


def explore(
    cohort: Cohort | PathName,
    out: PathName | None = None,
    *,
    points: int = POINTS,
    seed: int = 0,
    progress: Progress = silent,
) -> Exploration:
    """Map a collection's whole jaws, and average each sex's. The page and its files are saved in `out`."""
    from sklearn.manifold import TSNE

    cohort, folder = Cohort.of(cohort), Path(out).expanduser() if out else None
    check_points(points)
    check_seed(seed)
    entries = cohort.entries()
    if not any(entry.path for entry in entries):
        raise InputError("Exploring needs meshes, masks or CTs, and the table has no column 'file'.")
    if folder:
        check_folder(folder, FILES)
    collection = gather(entries, cohort.preparation(folder), 0, progress)
    people = [person for person in collection.people if person.is_whole]
    damaged = {
        one.entry.name: "Not a whole jaw." for one in collection.people if not (one.is_whole or one.refusal)
    }
    warnings = [*collection.warnings, *describe_reasons("Left out", damaged)]
    if len(people) < MIN_JAWS:
        raise InputError(
            " ".join([f"Exploring needs {MIN_JAWS} whole jaws, but there are {len(people)}.", *warnings])
        )

    report = within("Autoencoder", progress)
    held = np.random.default_rng(seed).permutation(len(people)) % 5 == 4
    encoder, history = teach_shape(
        points, PUBLISHED_SCHEDULE, lesson_of(people, held, points, seed, None, report)
    )
    embeddings, _ = Embedder(encoder).embed_all(people, report)
    progress("Drawing the map", 0)
    places = TSNE(perplexity=min(PERPLEXITY, (len(people) - 1) / 3), random_state=seed).fit_transform(
        embeddings
    )
    left_out = collection.left_out | collection.refused | damaged
    found = Exploration(
        collection, people, embeddings, places, history, mean_jaws(people, progress), left_out, warnings
    )
    if folder:
        progress("Writing the report", 0)
        _save(found, folder)
    return found


def mean_jaws(people: Sequence[Specimen], progress: Progress = silent) -> dict[str, Trimesh]:
    members = {sex: [person for person in people if person.entry.sex == sex] for sex in ("female", "male")}
    if min(map(len, members.values())) < MIN_FOR_A_MEAN:
        return {}
    means = {}
    for sex, own in members.items():
        total = np.zeros_like(load_template().mesh.vertices)
        for person in steps(own, f"Averaging the {sex} jaws", progress):
            total += on_surface(person.jaw())
        means[sex] = Trimesh(symmetric(total / len(own)), load_template().mesh.faces, process=False)
    return means


def _save(found: Exploration, folder: Path) -> None:
    from inference_core.report.exploration_report import render_exploration

    record, page, table, *surfaces = (folder / name for name in FILES)
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(found.record(), indent=2), encoding="utf-8")
    rows = [
        {
            "input": person.entry.name,
            "recorded_sex": person.entry.sex or "",
            "age": person.entry.age or "",
            "group": person.entry.group,
            "size": round(person.centroid_size or 0, 2),
            "tsne_x": round(x, 3),
            "tsne_y": round(y, 3),
        }
        for person, (x, y) in zip(found.people, found.map.tolist(), strict=True)
    ]
    write_table([flatten(row) for row in rows], table, first=())
    for file in surfaces:
        file.unlink(missing_ok=True)
    for file, mesh in zip(surfaces, found.means.values(), strict=False):
        write_vtk(mesh, found.differences, file)
    shown = {place: person.jaw().aligned for place, person in found.marked.items()}
    page.write_bytes(render_exploration(found.record(), rows, shown, found.means, found.differences))
