"""A mandible as it was first drawn, kept so that a corrected mask can be set against it."""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import SimpleITK as sitk

from inference_core.errors import InputError
from inference_core.formats.fingerprints import Fingerprint

DRAFT_VERSION = 1


@dataclass(frozen=True)
class Draft:
    mask: sitk.Image  # 1 on 0, cropped
    between_slices: sitk.Image | None  # on a finer grid, if the slices are thick
    segmenter: str | None
    notes: tuple[str, ...]
    fingerprint: Fingerprint

    @property
    def jaw(self) -> sitk.Image:
        """What was measured."""
        return self.mask if self.between_slices is None else self.between_slices


def write_draft(draft: Draft, path: Path) -> None:
    images = {name: image for name, image in vars(draft).items() if isinstance(image, sitk.Image)}
    header = {
        "format_version": DRAFT_VERSION,
        "segmenter": draft.segmenter,
        "notes": draft.notes,
        "fingerprint": asdict(draft.fingerprint),
        "grids": {name: [of.GetOrigin(), of.GetSpacing(), of.GetDirection()] for name, of in images.items()},
    }
    arrays: dict[str, Any] = {name: sitk.GetArrayViewFromImage(image) for name, image in images.items()}
    np.savez_compressed(path, header=json.dumps(header), **arrays)


def read_draft(path: Path) -> Draft:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            header = json.loads(file["header"].item())
            if header["format_version"] > DRAFT_VERSION:
                raise InputError("The draft was written by a newer MandibleSex. Upgrade it.")
            images = {name: _image(file[name], *grid) for name, grid in header["grids"].items()}
        return Draft(
            images["mask"],
            images.get("between_slices"),
            header["segmenter"],
            tuple(header["notes"]),
            Fingerprint(**header["fingerprint"]),
        )
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError, RuntimeError, BadZipFile, zlib.error) as error:
        raise InputError(f"{path.name} is damaged or is not a result's draft.npz ({error}).") from error


def _image(voxels: np.ndarray, origin: list[float], spacing: list[float], axes: list[float]) -> sitk.Image:
    image = sitk.GetImageFromArray(voxels)
    image.SetOrigin(origin)
    image.SetSpacing(spacing)
    image.SetDirection(axes)
    return image
