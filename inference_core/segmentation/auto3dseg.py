"""Load the Auto3DSeg Whole Head model from a folder or a zip."""

import csv
import hashlib
import io
import pickle
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from inference_core.errors import InputError
from inference_core.segmentation import auto3dseg_store as store
from inference_core.segmentation.network import Network, build_module

MANDIBLE_SNOMED_CODE = "91609006"


def load_auto3dseg(weights: Path | None = None) -> Network:
    """From `weights`, else from the Slicer extension's folder. Never downloads."""
    if weights is None and not store.is_installed():
        raise InputError(
            f"The Auto3DSeg weights are not in {store.model_folder()}. Add --download to fetch them "
            f"({store.DOWNLOAD_MB} MB), name their folder or zip with --weights, or use --segmenter builtin."
        )
    source = weights or store.model_folder()
    try:
        checkpoint, labels = _read_files(source)
        return _build_network(checkpoint, labels)
    except InputError:
        raise
    except (
        OSError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        zipfile.BadZipFile,
        pickle.UnpicklingError,
    ) as error:
        raise InputError(f"{source} is not an Auto3DSeg model, or is damaged ({error!r:.200}).") from error


def _read_files(source: Path) -> tuple[bytes, str]:
    tables: Iterator[Any]  # of Path or zipfile.Path, which are used alike
    if source.suffix.lower() == ".zip":
        archive = zipfile.ZipFile(source)
        tables = (
            zipfile.Path(archive, name) for name in archive.namelist() if Path(name).name == "labels.csv"
        )
    else:
        tables = (source.parent if source.is_file() else source).rglob("labels.csv")
    found = [table for table in tables if (table.parent / "model.pt").is_file()]
    if len(found) != 1:
        raise InputError(
            f"{source} must hold one model.pt with labels.csv beside it, and holds {len(found)}."
        )
    return (found[0].parent / "model.pt").read_bytes(), found[0].read_text(encoding="utf-8-sig")


def _build_network(checkpoint_bytes: bytes, labels_csv: str) -> Network:
    digest = hashlib.sha256(checkpoint_bytes).hexdigest()
    is_published = digest == store.CHECKPOINT_SHA256
    if not is_published and torch.__version__ < "2.6":
        raise InputError(
            f"This is not the published {store.MODEL_ID} checkpoint, and before version 2.6 torch cannot "
            "open an unknown one safely. Upgrade torch."
        )
    checkpoint = torch.load(io.BytesIO(checkpoint_bytes), map_location="cpu", weights_only=True)
    config = checkpoint["config"]
    module = build_module(config)
    module.load_state_dict(checkpoint["state_dict"])
    names, mandible = parse_labels(labels_csv)
    if not 0 < mandible < module.out_channels:
        raise InputError(f"labels.csv gives the mandible label {mandible}, which the network does not have.")
    name = store.MODEL_ID if is_published else f"sha256:{digest[:12]}"
    return Network(f"auto3dseg {name}", module, config, names, mandible, mixed_precision=True)


def parse_labels(labels_csv: str) -> tuple[dict[int, str], int]:
    """The structures' names by label, and the mandible's label: by its code, else by its name."""
    table = csv.DictReader(io.StringIO(labels_csv), restval="")
    if not {"LabelValue", "Name"} <= set(table.fieldnames or ()):
        raise InputError(
            "labels.csv lacks the columns LabelValue,Name. Use the file that came with the model."
        )
    rows = [row for row in table if row["LabelValue"].strip()]
    matches = [
        *(
            row
            for row in rows
            if row.get("SegmentedPropertyTypeCodeSequence.CodeValue") == MANDIBLE_SNOMED_CODE
        ),
        *(row for row in rows if row["Name"].strip().lower() == "mandible"),
    ]
    if not matches:
        raise InputError("The model's labels.csv has no mandible. Use the Whole Head model.")
    mandible = int(matches[0]["LabelValue"])
    return {int(row["LabelValue"]): row["Name"].strip() for row in rows} | {mandible: "Mandible"}, mandible
