"""The `mandiblesex` command. Heavy imports wait inside the commands, so that `--help` is instant."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import inference_core
from inference_core import InputError
from inference_core.app.terminal import show_progress
from inference_core.segmentation import auto3dseg_store

if TYPE_CHECKING:
    from inference_core.pipeline import SegmenterName

REFUSED, WRONG_USAGE = 1, 2
DEMO_NAME = "synthetic head CT"
SYNTHETIC = "Synthetic CT, generated from the mean mandible: it is nobody, and shows nothing about accuracy."

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Segmenter = Annotated[
    Literal["builtin", "auto3dseg"] | None,
    typer.Option(help="How a CT is segmented: builtin, unless another option calls for auto3dseg."),
]
Weights = Annotated[Path | None, typer.Option(exists=True, help="A folder or zip with Auto3DSeg's weights.")]
Download = Annotated[
    bool,
    typer.Option(
        "--download", help=f"Fetch Auto3DSeg's weights ({auto3dseg_store.DOWNLOAD_MB} MB) if missing."
    ),
]
Series = Annotated[
    str | None, typer.Option(help="The number or UID of the DICOM series to use, instead of the best one.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON line for each specimen.")]
OutFolder = Annotated[
    Path | None,
    typer.Option(
        file_okay=False, help="Save results.csv and each mask, surface, landmarks and picture here."
    ),
]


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
    """Estimate sex from an adult human mandible. The shipped model is not validated for casework."""


@app.command()
def estimate(
    inputs: Annotated[
        list[str], typer.Argument(help="DICOM folders or zips, NRRD or NIfTI CTs or masks, or meshes.")
    ],
    model: Annotated[
        Path | None, typer.Option(help="A model file to use instead of the shipped one.")
    ] = None,
    segmenter: Segmenter = None,
    weights: Weights = None,
    download: Download = False,
    units: Annotated[
        Literal["mm", "cm", "m", "in", "um"] | None,
        typer.Option(help="A mesh's unit. Millimetres and metres are recognised without it."),
    ] = None,
    label: Annotated[
        int | None, typer.Option(help="The mandible's value in a mask of several labels.")
    ] = None,
    series: Series = None,
    as_json: AsJson = False,
    out: OutFolder = None,
) -> None:
    """Estimate sex from each CT, mandible mask or mesh. Exits with 1 if any is refused."""
    from inference_core.app.runs import Run

    with _exit_on_error(WRONG_USAGE):
        run = Run(as_json, out)
        options: dict[str, Any] = {"model": inference_core.load_model(model), "units": units, "label": label}
        options |= {"segmenter": _choose_segmenter(segmenter, weights, download), "weights": weights}
        estimated = [run.estimate_all_in(path, series, options) for path in inputs]
    raise typer.Exit(0 if all(estimated) else REFUSED)


@app.command()
def segment(
    ct: Annotated[Path, typer.Argument(help="A DICOM folder or zip, or an NRRD or NIfTI file.")],
    out: Annotated[Path, typer.Option(dir_okay=False, help="The mask to write: .nrrd, .nii or .nii.gz.")],
    segmenter: Segmenter = None,
    weights: Weights = None,
    download: Download = False,
    whole_head: Annotated[bool, typer.Option("--whole-head", help="All nine Auto3DSeg structures.")] = False,
    series: Series = None,
) -> None:
    """Segment the mandible in a CT."""
    from inference_core.formats.images import MASK_SUFFIXES, write_image

    if not out.name.endswith(MASK_SUFFIXES):
        raise typer.BadParameter(f"must end in one of {', '.join(MASK_SUFFIXES)}", param_hint="--out")
    if out.exists() and ct.exists() and out.samefile(ct):
        raise typer.BadParameter("would overwrite the CT", param_hint="--out")
    with _exit_on_error(WRONG_USAGE):
        out.parent.mkdir(parents=True, exist_ok=True)
        name = _choose_segmenter(segmenter, weights, download, whole_head)
    with _exit_on_error(REFUSED), warnings.catch_warnings(record=True) as notes, show_progress() as progress:
        mask = inference_core.segment(
            ct, segmenter=name, weights=weights, whole_head=whole_head, series=series, progress=progress
        )
        write_image(mask, out)
    for note in notes:
        if note.category is inference_core.CheckWarning:
            typer.echo(f"Warning: {note.message}", err=True)
    typer.echo(f"Saved {out}")


@app.command()
def demo(as_json: AsJson = False, out: OutFolder = None) -> None:
    """Run the whole job on a synthetic head CT. With --out, that CT is saved too."""
    from inference_core.anatomy.phantom import synthetic_head
    from inference_core.app.runs import Run
    from inference_core.formats.images import write_image

    with _exit_on_error(WRONG_USAGE):
        run, scan = Run(as_json, out, extra_warnings=(SYNTHETIC,)), synthetic_head()
        if out:
            write_image(scan, out / "synthetic-head.nrrd")
        estimated = run.estimate(DEMO_NAME, DEMO_NAME, scan, {})
    raise typer.Exit(0 if estimated else REFUSED)


def _choose_segmenter(
    name: "SegmenterName | None", weights: Path | None, download: bool, whole_head: bool = False
) -> "SegmenterName":
    needs_auto3dseg = bool(weights) or download or whole_head
    if name == "builtin" and needs_auto3dseg:
        raise InputError("--weights, --download and --whole-head are for --segmenter auto3dseg.")
    if download and not weights:
        with show_progress() as progress:
            auto3dseg_store.download_auto3dseg(progress)
    return name or ("auto3dseg" if needs_auto3dseg else "builtin")


@contextmanager
def _exit_on_error(code: int) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(code) from error
