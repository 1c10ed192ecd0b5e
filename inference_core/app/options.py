"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from inference_core.segmentation import auto3dseg_store

INPUTS_HELP = "DICOM folders or zips, NRRD or NIfTI CTs or masks, or meshes."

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
WholeHead = Annotated[bool, typer.Option("--whole-head", help="All nine Auto3DSeg structures.")]
Series = Annotated[
    str | None, typer.Option(help="The number or UID of the DICOM series to use, instead of the best one.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON line for each specimen.")]
OutFolder = Annotated[
    Path | None,
    typer.Option(file_okay=False, help="Save results.csv and each specimen's files here."),
]
Units = Annotated[
    Literal["mm", "cm", "m", "in", "um"] | None,
    typer.Option(help="A mesh's unit. Millimetres and metres are recognised without it."),
]
Label = Annotated[int | None, typer.Option(help="The mandible's value in a mask of several labels.")]
Exclude = Annotated[
    list[str] | None,
    typer.Option(help="A measurement or part not to trust, such as CDL or condyle_left. May be repeated."),
]
