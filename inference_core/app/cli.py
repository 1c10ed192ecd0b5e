"""The `mandiblesex` command. Heavy imports wait inside the commands, so that `--help` is instant."""

import atexit
import gc
import json
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import inference_core
from inference_core.app import study_commands
from inference_core.app.extras import require_extra
from inference_core.app.options import (
    INPUTS_HELP,
    AsJson,
    Download,
    Each,
    Exclude,
    Label,
    ModelFile,
    OutFolder,
    Scheduler,
    Segmenter,
    Series,
    Units,
    Weights,
    WholeHead,
    WorkerCount,
    absolute,
    choose_segmenter,
    split_pairs,
)
from inference_core.app.startup import load_libraries
from inference_core.app.terminal import REFUSED, WRONG_USAGE, exit_on_error, show_progress
from inference_core.methods.verdict import Rules
from inference_core.osteometry import excluded_keys
from inference_core.report.presentation import DEMO_NAME, SYNTHETIC, describe_installation
from inference_core.report.sign_off import SignOff

if TYPE_CHECKING:
    from inference_core.measuring import SegmenterName

TYPED_NAME = "typed values"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(inference_core.__version__)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Estimate sex from an adult mandible or cranium. The shipped models are not validated for casework."""
    atexit.register(gc.freeze)  # or Python spends a second on torch's objects as it ends


@app.command()
def estimate(
    inputs: Annotated[list[str] | None, typer.Argument(help=INPUTS_HELP, show_default=False)] = None,
    value: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=NUMBER",
            help="Instead of a file, a value such as CDL=118 or GOL=182. May be repeated.",
        ),
    ] = None,
    each: Each = False,
    model: ModelFile = None,
    segmenter: Segmenter = None,
    weights: Weights = None,
    download: Download = False,
    whole_head: WholeHead = False,
    units: Units = None,
    label: Label = None,
    series: Series = None,
    exclude: Exclude = None,
    landmarks: Annotated[
        Path | None, typer.Option(exists=True, help="A .mrk.json of landmarks to use instead of those found.")
    ] = None,
    draft: Annotated[
        Path | None, typer.Option(exists=True, help="The draft.npz of the result that this mask corrects.")
    ] = None,
    scan: Annotated[
        Path | None, typer.Option(exists=True, help="The CT of this mask, for the report's picture.")
    ] = None,
    prior_female: Annotated[
        float, typer.Option(help="The probability of female before the bone is seen.")
    ] = Rules.prior_female,
    threshold: Annotated[float, typer.Option(help="The probability that a call needs.")] = Rules.threshold,
    own_population: Annotated[
        bool,
        typer.Option(
            "--own-population", help="The case is from the model's population: drop the allowance for size."
        ),
    ] = False,
    case: Annotated[str, typer.Option(help="The case's label, for the report.")] = "",
    analyst: Annotated[str, typer.Option(help="The analyst's name, for the report.")] = "",
    confirmed: Annotated[
        bool, typer.Option("--confirmed", help="Say in the report that you have checked the segmentation.")
    ] = False,
    as_json: AsJson = False,
    out: OutFolder = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate sex from each CT, mask, mesh, sheet or landmark file. Exits with 1 if any is refused."""
    if bool(inputs) == bool(value):
        raise typer.BadParameter("give either files or --value")
    if (case or analyst or confirmed) and not out:
        raise typer.BadParameter("--case, --analyst and --confirmed go on the report, which needs --out")
    if (landmarks or draft or scan) and (each or len(inputs or []) != 1):
        raise typer.BadParameter("--landmarks, --draft and --scan belong to one input")
    load_libraries("pipeline", "methods.assessment")
    from inference_core.app.runs import Run
    from inference_core.study.batches.batch import Input
    from inference_core.study.batches.job import Job

    with exit_on_error(WRONG_USAGE):
        typed = split_pairs(value or [], "--value as NAME=NUMBER")
        options = {
            **asdict(Rules(prior_female, threshold, own_population)),
            **_reading_options(segmenter, weights, download, units, label, series, exclude, whole_head),
            "whole_head": whole_head,
            "landmarks": absolute(landmarks),
            "draft": absolute(draft),
            "scan": absolute(scan),
        }
        fitted = (path, inference_core.load_model(path).sha256) if (path := absolute(model)) else None
        job = Job("estimate", options, fitted, SignOff(case, analyst, confirmed))
        run = Run(job, as_json, out, workers, scheduler)
        name = f"{TYPED_NAME} ({' '.join(filter(None, [case, *(value or [])]))})"
        done = run.do_paths(inputs, each) if inputs else run.do([Input(TYPED_NAME, name, typed)])
    raise typer.Exit(0 if done else REFUSED)


@app.command()
def measure(
    inputs: Annotated[list[str], typer.Argument(help=INPUTS_HELP)],
    segmenter: Segmenter = None,
    weights: Weights = None,
    download: Download = False,
    units: Units = None,
    label: Label = None,
    series: Series = None,
    exclude: Exclude = None,
    as_json: AsJson = False,
    out: OutFolder = None,
    each: Each = False,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the landmarks and measurements, without estimating sex. Exits with 1 if any input is refused."""
    load_libraries("pipeline")
    from inference_core.app.runs import Run
    from inference_core.study.batches.job import Job

    with exit_on_error(WRONG_USAGE):
        job = Job("measure", _reading_options(segmenter, weights, download, units, label, series, exclude))
        done = Run(job, as_json, out, workers, scheduler).do_paths(inputs, each)
    raise typer.Exit(0 if done else REFUSED)


@app.command()
def segment(
    ct: Annotated[Path, typer.Argument(help="A DICOM folder or zip, or an NRRD or NIfTI file.")],
    out: Annotated[Path, typer.Option(dir_okay=False, help="The mask to write: .nrrd, .nii or .nii.gz.")],
    segmenter: Segmenter = None,
    weights: Weights = None,
    download: Download = False,
    whole_head: WholeHead = False,
    series: Series = None,
) -> None:
    """Segment the mandible in a CT."""
    load_libraries("pipeline", "segmentation.segmenter")
    from inference_core.formats.images import MASK_SUFFIXES, write_image

    if not out.name.endswith(MASK_SUFFIXES):
        raise typer.BadParameter(f"must end in one of {', '.join(MASK_SUFFIXES)}", param_hint="--out")
    if out.exists() and ct.exists() and out.samefile(ct):
        raise typer.BadParameter("would overwrite the CT", param_hint="--out")
    with exit_on_error(WRONG_USAGE):
        out.parent.mkdir(parents=True, exist_ok=True)
        name = choose_segmenter(segmenter, weights, download, whole_head)
    with exit_on_error(REFUSED), warnings.catch_warnings(record=True) as notes, show_progress() as progress:
        mask = inference_core.segment(
            ct, segmenter=name, weights=weights, whole_head=whole_head, series=series, progress=progress
        )
        write_image(mask, out)
    for note in notes:
        if note.category is inference_core.CheckWarning:
            typer.echo(f"Warning: {note.message}", err=True)
    typer.echo(f"Saved {out}")


for command in (study_commands.train, study_commands.evaluate, study_commands.explore):
    app.command()(command)


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 7860,
    model: ModelFile = None,
    segmenter: Segmenter = None,
    weights: Weights = None,
    download: Download = False,
) -> None:
    """Serve a web page, to this computer alone, on which to drop a file or type measurements."""
    from inference_core.app.web import server

    with exit_on_error(WRONG_USAGE):
        require_extra("web", "gradio")
        options = {
            "segmenter": choose_segmenter(segmenter, weights, download),
            "weights": weights,
            "model": model and inference_core.load_model(model),
        }
        server.serve(
            port, options, lambda address: typer.echo(f"Open {address} in a browser. Ctrl+C stops it.")
        )


@app.command()
def demo(
    as_json: AsJson = False,
    out: OutFolder = None,
    ct_only: Annotated[bool, typer.Option("--ct-only", help="Save the CT in --out, and stop.")] = False,
) -> None:
    """Run the whole job on a synthetic head CT. With --out, that CT is saved too."""
    if ct_only and not out:
        raise typer.BadParameter("--ct-only needs --out")
    from inference_core.anatomy.phantom import synthetic_head
    from inference_core.app.runs import Run
    from inference_core.formats.images import write_image
    from inference_core.study.batches.batch import Input
    from inference_core.study.batches.job import Job

    with exit_on_error(WRONG_USAGE):
        job, scan = (
            Job("estimate", sign_off=SignOff(DEMO_NAME), extra_warnings=(SYNTHETIC,)),
            synthetic_head(),
        )
        if out:
            out.mkdir(parents=True, exist_ok=True)
            write_image(scan, out / "synthetic-head.nrrd")
        done = ct_only or Run(job, as_json, out).do([Input(DEMO_NAME, DEMO_NAME, scan)])
    raise typer.Exit(0 if done else REFUSED)


@app.command()
def check(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line.")] = False) -> None:
    """Load the libraries and weights, and name the device. Exits with 1 if something is missing."""
    from inference_core.app.installation import check_installation

    found = check_installation()
    typer.echo(json.dumps(found) if as_json else "\n".join(describe_installation(found)))
    raise typer.Exit(REFUSED if found["problems"] else 0)


def _reading_options(
    segmenter: "SegmenterName | None",
    weights: Path | None,
    download: bool,
    units: str | None,
    label: str | None,
    series: str | None,
    exclude: list[str] | None,
    whole_head: bool = False,
) -> dict[str, Any]:
    excluded = excluded_keys(name for names in exclude or [] for name in names.split(","))
    chosen = choose_segmenter(segmenter, weights, download, whole_head)
    return {
        "segmenter": chosen,
        "weights": absolute(weights),
        "units": units,
        "label": label,
        "series": series,
        "exclude": sorted(excluded),
    }
