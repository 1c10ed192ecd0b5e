"""The words and colours of a result. Slicer's own process imports this: keep it light."""

from collections.abc import Mapping
from typing import Any

from inference_core.bones import NOUNS, SUBJECTS
from inference_core.craniometry import MEASUREMENTS
from inference_core.methods.verdict import MAX_SIZE_CHANGE_PERCENT, Rules
from inference_core.osteometry import DEFINITIONS, SIDES, in_words, listed, on_both_sides

Record = Mapping[str, Any]
Rows = list[tuple[str, str]]

# Starts at bone colour, because black would hide the shape; darkens steadily, so it prints in grey.
SALIENCY_COLOURS = (
    (0.93, 0.90, 0.82),
    (1.00, 0.80, 0.30),
    (0.96, 0.50, 0.13),
    (0.82, 0.16, 0.14),
    (0.50, 0.02, 0.30),
)
BONE = SALIENCY_COLOURS[0]
SEX_COLOURS = {"male": "#1f6aa5", "female": "#c4560c"}
METHODS = {"pointnet": "PointNet++ on the whole jaw", "osteometric": "Discriminant on the measurements"}
CLASSIFIERS = {
    "logistic": "Logistic regression",
    "lda": "LDA",
    "svm": "SVM",
    "forest": "Random forest",
    "neighbours": "Nearest neighbours",
    "boosting": "Gradient boosting",
}
FILTERS = {"none": "none", "group": "alike in the groups", "correlation": "correlated with sex"}
SHOWN_CONTRIBUTIONS = 5
PEOPLE = {"female": "Women", "male": "Men"}
METRIC_TITLES = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity (women)",
    "specificity": "Specificity (men)",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "mcc": "Matthews correlation",
    "brier": "Brier score",
    "calibration_intercept": "Calibration intercept",
}
DEMO_NAME = "synthetic head CT"
SYNTHETIC = "Synthetic CT, generated from the mean mandible: it is nobody, and shows nothing about accuracy."


def probability(value: float) -> str:
    """Never 0.00 or 1.00, which no sample can support."""
    return "< 0.01" if value < 0.01 else "> 0.99" if value > 0.99 else f"{value:.2f}"


def percent(share: float) -> str:
    return "< 1%" if share < 0.01 else "> 99%" if share > 0.99 else f"{share:.0%}"


def headline(record: Record) -> str:
    if record["sex"] != "indeterminate":
        return f"Consistent with {record['sex']}"
    return f"Indeterminate (leans {_lean(record)})"


def bone_of(record: Record) -> str:
    """A result that was saved without one is a mandible's."""
    return str(record.get("bone", "mandible"))


def subject(record: Record) -> str:
    return SUBJECTS[bone_of(record)]


def title(name: str) -> str:
    if name not in DEFINITIONS:
        return f"{MEASUREMENTS[name].title} ({name})" if name in MEASUREMENTS else name
    code = DEFINITIONS[name].code
    return in_words(name).capitalize() + (f" ({code})" if code else "")


def amount(name: str, value: float) -> str:
    return f"{value:.1f} {DEFINITIONS[name].unit if name in DEFINITIONS else 'mm'}".replace(" °", "°")


def why_absent(record: Record, name: str) -> str:
    return " ".join(dict.fromkeys(filter(None, map(record["absent"].get, (name, *on_both_sides(name))))))


def describe(record: Record) -> Rows:
    """A JSON record as rows of label and text."""
    if record["status"] == "refused":
        return [("Refused", record["reason"])]
    return [
        *(describe_verdict(record) if record["status"] == "estimated" else []),
        *(("Warning", warning) for warning in record["warnings"]),
        *describe_measurements(record),
        *(
            [("Distances", f"{len(record['distances']):,}: see --json or --out")]
            if "distances" in record
            else []
        ),
        *([("Model", record["model"])] if "model" in record else []),
        *([("Segmenter", record["segmenter"])] if record["segmenter"] else []),
    ]


def describe_measurements(record: Record) -> Rows:
    return [
        (title(name), text) for name in (*DEFINITIONS, *MEASUREMENTS) if (text := _measurement(record, name))
    ]


def describe_briefly(record: Record) -> str:
    """For a long list, which gives the model's caveat once."""
    if record["status"] == "refused":
        return f"Refused. {record['reason']}"
    if record["status"] == "measured":
        return " ".join(["Measured.", *record["warnings"]])
    _caveat, *warnings = record["warnings"]
    return " ".join([f"{headline(record)}, P(female) {probability(record['p_female'])}.", *warnings])


def describe_verdict(record: Record) -> Rows:
    low, high = map(probability, record["interval"])
    rows = {
        "Estimate": headline(record),
        "P(female)": f"{probability(record['p_female'])} (95% interval {low} to {high})",
        "Likelihood ratio": _likelihood_ratio(record),
        "Typicality": ", ".join(f"{sex} {probability(value)}" for sex, value in record["typicality"].items()),
        "Size": _size_change(record),
        "Method": _method(record),
        **(_discriminant(record) if record["discriminant"] else {}),
        "Set by the analyst": "; ".join(changed_settings(record["settings"])),
        **_edits(record["edits"]),
    }
    return [(label, text) for label, text in rows.items() if text]


def describe_sample(sample: Record) -> str:
    sentences = [f"{sample['description'].rstrip('.')}: {sample['male']} men and {sample['female']} women."]
    if quartiles := sample.get("age_quartiles"):
        sentences.append("Median age {1:.0f} (quartiles {0:.0f} and {2:.0f}).".format(*quartiles))
    for key, heading in (("groups", "Groups"), ("inputs", "Given as")):
        if counts := sample.get(key):
            sentences.append(f"{heading}: {', '.join(f'{name} ({n})' for name, n in counts.items())}.")
    return " ".join(sentences)


def metric(summary: Record, name: str) -> str:
    if summary[name] is None:
        return "undefined"
    interval = summary["intervals"].get(name)
    return f"{summary[name]:.2f}" + (" ({:.2f} to {:.2f})".format(*interval) if interval else "")


def describe_study(record: Record) -> Rows:
    figures = record.get("cross_validation", record)
    outcomes = ("right", "wrong", "indeterminate", "refused")

    def calls(of: Record) -> str:
        return f"{of['right']['of']}: " + ", ".join(f"{of[name]['count']} {name}" for name in outcomes)

    return [
        ("Model", record["model"]),
        *_chosen(record),
        ("Protocol", f"{figures['protocol']}. Brackets hold 95% intervals."),
        *(
            (
                METRIC_TITLES[name],
                f"{metric(figures, name)}; size alone {metric(figures['size_alone'], name)}",
            )
            for name in ("auc", "balanced_accuracy")
        ),
        *((people, calls(figures[sex])) for sex, people in PEOPLE.items()),
        *(
            (f"{people}, own population", calls(figures["own_population"][sex]))
            for sex, people in PEOPLE.items()
        ),
        *(("Warning", warning) for warning in record["warnings"]),
    ]


def describe_installation(found: Record) -> list[str]:
    weights = "downloaded" if found["auto3dseg_installed"] else "not downloaded"
    return [
        f"MandibleSex {found['version']} {'cannot run' if found['problems'] else 'is ready'}.",
        *found["problems"],
        *([f"Device: {found['device']}."] if found["device"] else []),
        f"Auto3DSeg is {weights}.",
    ]


def _chosen(study: Record) -> Rows:
    if not (chosen := study.get("workflow", {}).get("chosen")):
        return []
    return [("Chosen", f"{CLASSIFIERS[chosen['classifier']]} on {listed(chosen['measurements'])}")]


def _lean(record: Record) -> str:
    """The bone's own, whatever the prior."""
    return "female" if record["likelihood_ratio"] > 1 else "male"


def _likelihood_ratio(record: Record) -> str:
    ratio, cap = (
        max(record["likelihood_ratio"], 1 / record["likelihood_ratio"]),
        record["likelihood_ratio_cap"],
    )
    if ratio > 0.99 * cap:
        return f"{cap} to 1 for {_lean(record)}: capped, as {cap} people can support no more"
    return f"{ratio:.{int(ratio < 10)}f} to 1 for {_lean(record)}"


def _size_change(record: Record) -> str:
    change = record["size_change"]
    if not change:
        return f"No change of size up to {MAX_SIZE_CHANGE_PERCENT}% would alter the call"
    direction = "smaller" if change["percent"] < 0 else "larger"
    call = change["sex"] if change["sex"] == "indeterminate" else f"called {change['sex']}"
    return f"A {NOUNS[bone_of(record)]} {abs(change['percent']):g}% {direction} would be {call}"


def _method(record: Record) -> str:
    classifier = record["discriminant"] and record["discriminant"].get("classifier")
    method = f"{CLASSIFIERS[classifier]} on the measurements" if classifier else METHODS[record["method"]]
    return method if bone_of(record) == "mandible" else f"{method} of {subject(record)}"


def weightiest(record: Record, count: int) -> dict[str, float]:
    """Contributions to the log-odds of female."""
    shares = record["discriminant"]["contributions"]
    return {name: shares[name] for name in sorted(shares, key=lambda name: -abs(shares[name]))[:count]}


def _discriminant(record: Record) -> dict[str, str]:
    result = record["discriminant"]
    if record["method"] == "pointnet":
        verb = "agree" if _lean(result) == _lean(record) else "contradict it"
        return {"Consistency check": f"The measurements {verb}: P(female) {probability(result['p_female'])}"}
    unused = [name for name in DEFINITIONS if name in record["measurements"].keys() - result["measurements"]]
    errors = (
        f"{people}: {percent(rates['leans_wrong'])} lean wrong, {percent(rates['wrong'])} are called wrongly"
        for people, rates in zip(("Women", "men"), result["error_rates"].values(), strict=True)
    )
    expected = {"Expected error": f"{'; '.join(errors)} (model-based)"}
    if bone_of(record) == "mandible":
        return {
            "Used": listed(result["measurements"]).capitalize(),
            "Not used": listed(unused).capitalize(),
            **expected,
        }
    shares = (
        f"{name} {abs(share):.2f} for {'female' if share > 0 else 'male'}"
        for name, share in weightiest(record, SHOWN_CONTRIBUTIONS).items()
    )
    return {
        "Used": listed(result["measurements"]),
        "Not used": listed(result["unused"]),
        "Weightiest": f"{', '.join(shares)} (log-odds)",
        **expected,
    }


def changed_settings(settings: Record) -> list[str]:
    changes = {
        f"prior of female {settings['prior_female']:g}": settings["prior_female"] != Rules.prior_female,
        f"threshold {settings['threshold']:g}": settings["threshold"] != Rules.threshold,
        "no allowance for population size": settings["own_population"],
        f"excluded {', '.join(map(in_words, settings['exclude']))}": settings["exclude"],
    }
    return [text for text, is_changed in changes.items() if is_changed]


def _edits(edits: Record) -> dict[str, str]:
    volumes = {verb: edits[f"{verb}_mm3"] for verb in ("added", "removed")}
    moved = edits["moved_landmarks"]
    return {
        "Segment edited": ", ".join(f"{max(mm3, 1):,.0f} mm³ {verb}" for verb, mm3 in volumes.items() if mm3),
        "Landmarks moved": ", ".join(f"{in_words(name)} by {mm:.1f} mm" for name, mm in moved.items()),
    }


def _measurement(record: Record, name: str) -> str:
    values = record["measurements"]
    if name not in values:
        reason = why_absent(record, name)
        return reason and f"Absent. {reason}"
    sides = [f"{side} {values[key]:.1f}" for side in SIDES if (key := f"{name}_{side}") in values]
    return amount(name, values[name]) + (f" ({', '.join(sides)})" if sides else "")
