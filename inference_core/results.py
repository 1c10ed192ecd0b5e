"""What a result holds, and the record that stands for it in JSON."""

from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any, Self

import SimpleITK as sitk
from trimesh import Trimesh

from inference_core.anatomy.measurements import Osteometry
from inference_core.anatomy.remains import Remains
from inference_core.arrays import Floats
from inference_core.bones import Bone
from inference_core.formats.drafts import Draft
from inference_core.formats.fingerprints import Fingerprint
from inference_core.methods.verdict import Sex, SizeChange, Verdict
from inference_core.osteometry import KEYS

if TYPE_CHECKING:  # measuring never waits for torch
    from inference_core.methods.assessment import Assessment, DiscriminantResult
    from inference_core.methods.model import Model

RECORD_VERSION = 1


@dataclass(frozen=True)
class Edits:
    """The analyst's corrections."""

    added_mm3: float = 0.0
    removed_mm3: float = 0.0
    moved_landmarks: dict[str, float] = field(default_factory=dict)  # by how many millimetres


@dataclass(frozen=True, kw_only=True)
class Measured:
    """Lengths are in millimetres, and positions in the input's own coordinates."""

    measurements: dict[str, float]
    absent: dict[str, str]  # why each other measurement is missing
    landmarks: dict[str, Floats]
    fingerprint: Fingerprint
    bone: Bone = "mandible"
    distances: dict[str, float] = field(default_factory=dict)  # between all landmarks, if those were given
    damaged: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    edits: Edits = field(default_factory=Edits)
    segmenter: str | None = None  # None unless a CT was segmented
    surface: Trimesh | None = None  # None for typed values, as are those below
    aligned: Trimesh | None = None  # the surface, with each piece in its place in the anatomical frame
    to_anatomical_frame: Floats | None = None  # (4, 4), rigid; of the largest piece
    mask: sitk.Image | None = None  # None if the input was a mesh
    draft: Draft | None = None  # the mask as it was first drawn
    structures: sitk.Image | None = None  # the whole head's labels, if they were asked for
    scan: sitk.Image | None = None  # the CT around the jaw

    @classmethod
    def from_remains(cls, remains: Remains, osteometry: Osteometry, fingerprint: Fingerprint) -> Self:
        jaws = [piece.jaw for piece in remains.pieces]
        return cls(
            measurements=osteometry.values,
            absent=osteometry.absent,
            landmarks=osteometry.landmarks,
            fingerprint=fingerprint,
            damaged=remains.damaged,
            warnings=remains.notes,
            edits=Edits(moved_landmarks=osteometry.moved),
            surface=reduce(add, (jaw.surface for jaw in jaws)),
            aligned=reduce(add, (jaw.aligned for jaw in jaws)),
            to_anatomical_frame=jaws[0].registration.to_frame,
        )

    def record(self, name: str) -> dict[str, Any]:
        distances = {key: round(value, 2) for key, value in self.distances.items()}
        return self._shared_record(name, "measured") | ({"distances": distances} if distances else {})

    def _shared_record(self, name: str, status: str) -> dict[str, Any]:
        return _header(name, status) | {
            "bone": self.bone,
            "measurements": {key: round(value, 1) for key, value in self.measurements.items()},
            "absent": self.absent,
            "damaged": list(self.damaged),
            "segmenter": self.segmenter,
            "input_sha256": self.fingerprint.sha256,
            "warnings": list(self.warnings),
        }


@dataclass(frozen=True, kw_only=True)
class Estimate(Measured):
    sex: Sex
    p_female: float
    interval: tuple[float, float]  # 95%, for the reference sample's small size
    likelihood_ratio: float  # of female to male
    likelihood_ratio_cap: int
    typicality: dict[str, float]
    size_change: SizeChange | None
    discriminant: "DiscriminantResult | None"
    method: str
    fitted_model: "Model"
    settings: dict[str, Any]
    # These need PointNet++, and so a whole jaw. The maps hold one value for each vertex of the surface.
    saliency: Floats | None
    signed_saliency: Floats | None
    saliency_by_region: dict[str, float] | None

    @classmethod
    def of(cls, measured: Measured, found: "Assessment", model: "Model", settings: dict[str, Any]) -> Self:
        verdict, saliency = found.decision.verdict, found.saliency
        return cls(
            **vars(replace(measured, warnings=(model.caveat, *measured.warnings, *found.notes))),
            sex=found.decision.sex,
            p_female=verdict.p_female,
            interval=verdict.interval,
            likelihood_ratio=verdict.likelihood_ratio,
            likelihood_ratio_cap=found.likelihood_ratio_cap,
            typicality=verdict.typicality,
            size_change=found.size_change,
            discriminant=found.discriminant,
            method=found.method,
            fitted_model=model,
            settings=settings,
            saliency=saliency.magnitude if saliency else None,
            signed_saliency=saliency.signed if saliency else None,
            saliency_by_region=saliency.by_region if saliency else None,
        )

    @property
    def model(self) -> str:
        return self.fitted_model.name

    def record(self, name: str) -> dict[str, Any]:
        shares = self.saliency_by_region
        own = {
            "method": self.method,
            **_verdict_record(self),
            "likelihood_ratio_cap": self.likelihood_ratio_cap,
            "size_change": self.size_change and asdict(self.size_change),
            "discriminant": self.discriminant and _discriminant_record(self.discriminant, self.measurements),
            "saliency_by_region": shares and {region: round(share, 3) for region, share in shares.items()},
            "settings": self.settings,
            "edits": _edits_record(self.edits),
            "model": self.model,
            "model_sha256": self.fitted_model.sha256,
        }
        return _header(name, "estimated") | own | self._shared_record(name, "estimated")


def refusal_record(name: str, reason: str) -> dict[str, Any]:
    return _header(name, "refused") | {"reason": reason}


def _header(name: str, status: str) -> dict[str, Any]:
    return {"format_version": RECORD_VERSION, "input": name, "status": status}


def _edits_record(edits: Edits) -> dict[str, Any]:
    return {
        "added_mm3": round(edits.added_mm3, 2),
        "removed_mm3": round(edits.removed_mm3, 2),
        "moved_landmarks": {name: round(distance, 2) for name, distance in edits.moved_landmarks.items()},
    }


def _verdict_record(verdict: Estimate | Verdict) -> dict[str, Any]:
    return {
        "sex": verdict.sex,
        "p_female": _rounded(verdict.p_female),
        "interval": [_rounded(bound) for bound in verdict.interval],
        "likelihood_ratio": round(verdict.likelihood_ratio, 4),
        "typicality": {sex: _rounded(value) for sex, value in verdict.typicality.items()},
    }


def _discriminant_record(result: "DiscriminantResult", given: dict[str, float]) -> dict[str, Any]:
    rates = {
        sex: {name: _rounded(rate) for name, rate in row.items()} for sex, row in result.error_rates.items()
    }
    return _verdict_record(result.verdict) | {
        "measurements": list(result.measurements),
        "unused": [name for name in given if KEYS.get(name, [name])[0] not in result.measurements],
        "error_rates": rates,
        "contributions": {name: round(share, 3) for name, share in result.contributions.items()},
        "classifier": result.classifier,
    }


def _rounded(probability: float) -> float:
    """Four decimals, and never exactly 0 or 1."""
    return min(max(round(probability, 4), 0.0001), 0.9999)
