"""SHA-256 of an input, so that a report can be tied to it without naming it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import SimpleITK as sitk
from trimesh import Trimesh


@dataclass(frozen=True)
class Fingerprint:
    of: str  # "file", "voxels", "triangles" or "values"
    sha256: str


def fingerprint(content: Path | sitk.Image | Trimesh | Mapping[str, float]) -> Fingerprint:
    if isinstance(content, Path):
        with content.open("rb") as file:
            return Fingerprint("file", hashlib.file_digest(file, "sha256").hexdigest())
    if isinstance(content, sitk.Image):
        digest = hashlib.sha256(json.dumps([content.GetSize(), content.GetSpacing()]).encode())
        digest.update(sitk.GetArrayViewFromImage(content).data)
        return Fingerprint("voxels", digest.hexdigest())
    if isinstance(content, Trimesh):
        return Fingerprint("triangles", hashlib.sha256(content.triangles.tobytes()).hexdigest())
    return Fingerprint("values", hashlib.sha256(json.dumps(content).encode()).hexdigest())
