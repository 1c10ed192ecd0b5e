"""What an estimate holds, and the record that stands for it in JSON."""

from dataclasses import dataclass
from typing import Any

import SimpleITK as sitk
from trimesh import Trimesh

from inference_core.arrays import Floats
from inference_core.methods.verdict import Sex

RECORD_VERSION = 1


@dataclass(frozen=True)
class Estimate:
    """Lengths are in millimetres, and positions in the input's own coordinates."""

    sex: Sex
    p_female: float
    interval: tuple[float, float]  # 95%, for the reference sample's small size
    typicality: dict[str, float]
    measurements: dict[str, float]
    warnings: tuple[str, ...]
    method: str
    model: str
    segmenter: str | None  # None unless the input was a CT
    surface: Trimesh
    saliency: Floats  # from 0 to 1, one for each vertex of the surface
    landmarks: dict[str, Floats]
    to_anatomical_frame: Floats  # (4, 4), rigid
    mask: sitk.Image | None  # None if the input was a mesh

    def record(self, name: str) -> dict[str, Any]:
        return {
            "format_version": RECORD_VERSION,
            "input": name,
            "status": "estimated",
            "method": self.method,
            "sex": self.sex,
            "p_female": _rounded(self.p_female),
            "interval": [_rounded(bound) for bound in self.interval],
            "typicality": {sex: _rounded(value) for sex, value in self.typicality.items()},
            "measurements": {key: round(value, 1) for key, value in self.measurements.items()},
            "model": self.model,
            "segmenter": self.segmenter,
            "warnings": list(self.warnings),
        }


def refusal_record(name: str, reason: str) -> dict[str, Any]:
    return {"format_version": RECORD_VERSION, "input": name, "status": "refused", "reason": reason}


def _rounded(probability: float) -> float:
    """Four decimals, and never exactly 0 or 1."""
    return min(max(round(probability, 4), 0.0001), 0.9999)
