"""The options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from inference_core.app.terminal import show_progress
from inference_core.errors import InputError
from inference_core.segmentation import auto3dseg_store

if TYPE_CHECKING:
    from inference_core.measuring import SegmenterName

INPUTS_HELP = (
    "DICOM folders or zips, NRRD or NIfTI CTs or masks, meshes, landmark files or sheets, or folders of many."
)

Segmenter = Annotated[
    Literal["builtin", "auto3dseg"] | None,
    typer.Option(help="How a CT is segmented: builtin, unless another option calls for auto3dseg."),
]
ModelFile = Annotated[Path | None, typer.Option(help="A model file to use instead of the shipped one.")]
Weights = Annotated[Path | None, typer.Option(exists=True, help="A folder or zip with Auto3DSeg's weights.")]
Download = Annotated[
    bool,
    typer.Option(
        "--download", help=f"Fetch Auto3DSeg's weights ({auto3dseg_store.DOWNLOAD_MB} MB) if missing."
    ),
]
WholeHead = Annotated[bool, typer.Option("--whole-head", help="All nine Auto3DSeg structures.")]
Series = Annotated[
    str | None, typer.Option(help="The number or UID of the DICOM series to use, instead of the best one.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON line for each specimen.")]
OutFolder = Annotated[
    Path | None,
    typer.Option(file_okay=False, help="Save results.csv and each specimen's files here."),
]
Each = Annotated[
    bool, typer.Option("--each", help="Keep the DICOM of each subfolder apart, even under one patient ID.")
]
WorkerCount = Annotated[
    int | None, typer.Option(min=1, help="How many specimens at once. By default, as cores and memory allow.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]
Units = Annotated[
    Literal["mm", "cm", "m", "in", "um"] | None,
    typer.Option(help="The unit of a mesh or of landmarks. A mesh in metres is recognised without it."),
]
Label = Annotated[
    str | None, typer.Option(help="The mandible's value, or its segment's name, in a mask of several labels.")
]
Exclude = Annotated[
    list[str] | None,
    typer.Option(help="A measurement or part not to trust, such as CDL or condyle_left. May be repeated."),
]


def choose_segmenter(
    name: "SegmenterName | None", weights: Path | None, download: bool, whole_head: bool = False
) -> "SegmenterName":
    needs_auto3dseg = bool(weights) or download or whole_head
    if name == "builtin" and needs_auto3dseg:
        raise InputError("--weights, --download and --whole-head are for --segmenter auto3dseg.")
    if download and not weights:
        with show_progress() as progress:
            auto3dseg_store.download_auto3dseg(progress)
    return name or ("auto3dseg" if needs_auto3dseg else "builtin")


def absolute(path: Path | None) -> Path | None:
    """Workers have another working folder."""
    return path and path.expanduser().absolute()


def split_pairs(pairs: list[str], form: str) -> dict[str, str]:
    typed = {name.strip(): text for name, _, text in (pair.partition("=") for pair in pairs)}
    if len(typed) < len(pairs) or not all("=" in pair for pair in pairs):
        raise InputError(f"Give each {form}, and each name once.")
    return typed
