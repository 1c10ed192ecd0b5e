"""One self-contained HTML page for a case. It names no patient and no file."""

import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from inference_core.bones import NOUNS
from inference_core.craniometry import MEASUREMENTS
from inference_core.osteometry import DEFINITIONS, on_both_sides
from inference_core.report import presentation
from inference_core.report.pages import embedded, render_page
from inference_core.report.pictures import Pictures
from inference_core.report.sign_off import SignOff
from inference_core.results import Estimate
from inference_core.version import __version__

LIBRARIES = ("torch", "monai", "numpy", "scipy", "SimpleITK", "trimesh")
RANGE_SDS = 2
MAX_CONTRIBUTIONS = 32


@dataclass(frozen=True)
class _Row:
    title: str
    values: list[str]  # the measurement, then its left and right
    why_absent: str
    ranges: dict[str, str]  # by sex
    bars: dict[str, tuple[float, float]]  # by sex: start and width, in percent of the scale
    mark: float | None


def write_report(
    estimate: Estimate,
    path: str | PathLike[str],
    *,
    case: str = "",
    analyst: str = "",
    confirmed: bool = False,
) -> None:
    """`case` and `analyst` are printed as given. `confirmed`: the analyst has checked the segmentation."""
    Path(path).write_bytes(render_report(estimate, Pictures(estimate), SignOff(case, analyst, confirmed)))


def render_report(estimate: Estimate, pictures: Pictures, sign_off: SignOff) -> bytes:
    record, provenance = estimate.record(""), estimate.fitted_model.provenance
    sample = provenance["reference_sample"]
    rows = [
        _row(record, name, sample.get("measurements", {}).get(name, {}))
        for name in (*DEFINITIONS, *MEASUREMENTS)
    ]
    shares = {} if estimate.bone == "mandible" else presentation.weightiest(record, MAX_CONTRIBUTIONS)
    used = [name for name in LIBRARIES if name != "monai" or estimate.segmenter]
    page = render_page(
        "case_report.html",
        has_mask=estimate.mask is not None,
        record=record,
        noun=NOUNS[estimate.bone],
        contributions=shares,
        verdict=dict(presentation.describe_verdict(record)),
        rows=[row for row in rows if row.values[0] or row.why_absent],
        surface=embedded(pictures.surface()),
        segmentation=embedded(pictures.segmentation()),
        sample=sample,
        validation=provenance.get("validation"),
        fingerprint=estimate.fingerprint,
        versions={"MandibleSex": __version__, "Python": platform.python_version()}
        | {name: sys.modules[name].__version__ for name in used if name in sys.modules},
    )
    return sign_off.fill_in(page)


def _row(record: Mapping[str, Any], name: str, reference: Mapping[str, Mapping[str, float]]) -> _Row:
    values = [record["measurements"].get(key) for key in (name, *on_both_sides(name))]
    spans = {
        sex: (of["mean"] - RANGE_SDS * of["sd"], of["mean"] + RANGE_SDS * of["sd"])
        for sex, of in reference.items()
    }
    shown = [*(end for span in spans.values() for end in span), *filter(None, values[:1])]

    def on_scale(value: float) -> float:
        return round(2 + 96 * (value - min(shown)) / (max(shown) - min(shown)), 1)

    return _Row(
        presentation.title(name),
        [
            presentation.amount(name, values[0]) if values[0] else "",
            *(f"{side:.1f}" if side else "" for side in values[1:]),
        ],
        presentation.why_absent(record, name),
        {sex: f"{low:.0f} to {high:.0f}" for sex, (low, high) in spans.items()},
        {sex: (on_scale(low), on_scale(high) - on_scale(low)) for sex, (low, high) in spans.items()},
        on_scale(values[0]) if values[0] and spans else None,
    )
