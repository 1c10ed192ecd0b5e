"""The words and colours of a result. Slicer's own process imports this: keep it light."""

from collections.abc import Mapping
from typing import Any

# Starts at bone colour, because black would hide the shape; darkens steadily, so it prints in grey.
SALIENCY_COLOURS = (
    (0.93, 0.90, 0.82),
    (1.00, 0.80, 0.30),
    (0.96, 0.50, 0.13),
    (0.82, 0.16, 0.14),
    (0.50, 0.02, 0.30),
)


def probability(value: float) -> str:
    """Never 0.00 or 1.00, which no sample can support."""
    return "< 0.01" if value < 0.01 else "> 0.99" if value > 0.99 else f"{value:.2f}"


def headline(record: Mapping[str, Any]) -> str:
    if record["sex"] != "indeterminate":
        return f"Consistent with {record['sex']}"
    return f"Indeterminate (leans {'female' if record['p_female'] > 0.5 else 'male'})"


def describe(record: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A JSON record as rows of label and text."""
    if record["status"] == "refused":
        return [("Refused", record["reason"])]
    low, high = map(probability, record["interval"])
    return [
        ("Estimate", headline(record)),
        ("P(female)", f"{probability(record['p_female'])} (95% interval {low} to {high})"),
        (
            "Typicality",
            ", ".join(f"{sex} {probability(value)}" for sex, value in record["typicality"].items()),
        ),
        *((key.replace("_", " ").capitalize(), f"{mm:.1f} mm") for key, mm in record["measurements"].items()),
        ("Model", record["model"]),
        *([("Segmenter", record["segmenter"])] if record["segmenter"] else []),
        *(("Warning", warning) for warning in record["warnings"]),
    ]
