"""The commands for a collection of known sex: `train`, `evaluate` and `explore`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import inference_core
from inference_core.app.options import (
    Download,
    Label,
    Segmenter,
    Units,
    Weights,
    choose_segmenter,
    split_pairs,
)
from inference_core.app.terminal import WRONG_USAGE, exit_on_error, show_progress, show_rows
from inference_core.bones import Bone
from inference_core.methods.pointnet.sampling import POINTS
from inference_core.report.presentation import Record, Rows, describe_study
from inference_core.study.choices import FOLDS, Method, Recipe

if TYPE_CHECKING:
    from inference_core.measuring import SegmenterName
    from inference_core.study.collection import Cohort

CohortPath = Annotated[
    Path,
    typer.Argument(
        metavar="COHORT",
        help="A CSV or Excel table with the sex beside files, measurements or landmarks, "
        "or a folder of files named like M_57_004.stl.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=HEADING", help="A column with another heading, such as file=ID. May be repeated."
    ),
]
Female = Annotated[str | None, typer.Option(metavar="CODE", help="The table's code for female, such as 2.")]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet, if several have a table.")]
Landmarks = Annotated[
    Path | None,
    typer.Option(exists=True, help="A file or folder with the landmarks of the table's specimens."),
]
WhichBone = Annotated[
    Bone | None, typer.Option(help="Where the cohort could be of two. other is any set of landmarks.")
]
Cache = Annotated[
    Path | None, typer.Option(file_okay=False, help="Keep prepared jaws here, instead of beside --out.")
]
Points = Annotated[int, typer.Option(help="The points in a cloud.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON line.")]


def train(
    path: CohortPath,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The model file. Its study is saved beside it.")],
    method: Annotated[
        Method | None, typer.Option(help="pointnet, unless the cohort has only measurements or landmarks.")
    ] = None,
    recipe: Annotated[
        Recipe,
        typer.Option(
            help="auto keeps the shipped encoder frozen, or fine-tunes it on a large collection. "
            "For a cranium or landmarks it chooses among lda, logistic and svm."
        ),
    ] = "auto",
    points: Points = POINTS,
    folds: Annotated[int, typer.Option(help="The folds of cross-validation.")] = FOLDS,
    seed: Seed = 0,
    name: Annotated[str | None, typer.Option(help="The model's name, for results and reports.")] = None,
    description: Annotated[
        str | None, typer.Option(help="The collection in words, for case reports.")
    ] = None,
    column: Columns = None,
    female: Female = None,
    sheet: Sheet = None,
    landmarks: Landmarks = None,
    bone: WhichBone = None,
    units: Units = None,
    label: Label = None,
    segmenter: Segmenter = None,
    weights: Weights = None,
    download: Download = False,
    cache: Cache = None,
    as_json: AsJson = False,
) -> None:
    """Fit and validate a model on your own collection. After a kill, the same command goes on."""
    from inference_core.study.training import study_folder_of

    with exit_on_error(WRONG_USAGE):
        cohort = _cohort(path, column, female, sheet, units, label, segmenter, weights, download, cache)
        cohort = replace(cohort, landmarks=landmarks, bone=bone)
        with show_progress() as progress:
            study = inference_core.train(
                cohort,
                out,
                method=method,
                recipe=recipe,
                points=points,
                folds=folds,
                seed=seed,
                name=name,
                description=description,
                progress=progress,
            )
    record, report = study.record(), study_folder_of(out) / "study.html"
    _show(
        record, describe_study(record), as_json, model_file=out, report=report, cache=study.collection.cache
    )


def evaluate(
    path: CohortPath,
    model: Annotated[
        Path | None, typer.Option(help="A model file to test instead of the shipped one.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(file_okay=False, help="Save the report, predictions and landmarks here.")
    ] = None,
    column: Columns = None,
    female: Female = None,
    sheet: Sheet = None,
    landmarks: Landmarks = None,
    bone: WhichBone = None,
    units: Units = None,
    label: Label = None,
    segmenter: Segmenter = None,
    weights: Weights = None,
    download: Download = False,
    cache: Cache = None,
    as_json: AsJson = False,
) -> None:
    """Test a model on another collection of known sex."""
    with exit_on_error(WRONG_USAGE):
        cohort = _cohort(path, column, female, sheet, units, label, segmenter, weights, download, cache)
        cohort = replace(cohort, landmarks=landmarks, bone=bone)
        with show_progress() as progress:
            study = inference_core.evaluate(cohort, model=model, out=out, progress=progress)
    record, report = study.record(), out and out / "study.html"
    _show(record, describe_study(record), as_json, report=report, cache=study.collection.cache)


def explore(
    path: CohortPath,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="Save the page, the map and the mean jaws here.")
    ],
    points: Points = POINTS,
    seed: Seed = 0,
    column: Columns = None,
    female: Female = None,
    sheet: Sheet = None,
    units: Units = None,
    label: Label = None,
    segmenter: Segmenter = None,
    weights: Weights = None,
    download: Download = False,
    cache: Cache = None,
    as_json: AsJson = False,
) -> None:
    """Map how a collection's jaws vary, and draw the mean jaw of each sex."""
    with exit_on_error(WRONG_USAGE):
        cohort = _cohort(path, column, female, sheet, units, label, segmenter, weights, download, cache)
        with show_progress() as progress:
            found = inference_core.explore(cohort, out, points=points, seed=seed, progress=progress)
    record = found.record()
    rows = [
        ("Whole jaws", ", ".join(f"{count} {sex}" for sex, count in record["people"].items() if count)),
        *(("Warning", warning) for warning in record["warnings"]),
    ]
    _show(record, rows, as_json, report=out / "exploration.html", cache=found.collection.cache)


def _cohort(
    path: Path,
    columns: list[str] | None,
    female: str | None,
    sheet: str | None,
    units: str | None,
    label: str | None,
    segmenter: "SegmenterName | None",
    weights: Path | None,
    download: bool,
    cache: Path | None,
) -> "Cohort":
    headings = split_pairs(columns or [], "--column as NAME=HEADING")
    chosen = choose_segmenter(segmenter, weights, download)
    return inference_core.Cohort(path, headings, female, sheet, units, label, chosen, weights, cache)


def _show(record: Record, rows: Rows, as_json: bool, **places: Path | None) -> None:
    saved = {name: str(place) for name, place in places.items() if place}
    if as_json:
        typer.echo(json.dumps({**record, **saved}))
    else:
        show_rows([*rows, *((name.replace("_", " ").capitalize(), place) for name, place in saved.items())])
