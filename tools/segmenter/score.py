"""Dice of the built-in segmenter, as users run it, on the OpenKBP patients left out of its training."""

import warnings

import numpy as np
import SimpleITK as sitk

import inference_core
from tools.segmenter.openkbp import load_patient, read_images, split


def dice(patient_id: str) -> float:
    """A refusal counts as 0."""
    ct, truth = read_images(patient_id)
    try:
        with warnings.catch_warnings(action="ignore", category=inference_core.CheckWarning):
            found = sitk.GetArrayFromImage(inference_core.segment(ct)) > 0
    except inference_core.InputError:
        return 0.0
    expected = sitk.GetArrayFromImage(truth) > 0
    return float(2 * (found & expected).sum() / (found.sum() + expected.sum()))


def main() -> None:
    patients = split()[1]
    scores = np.array([dice(patient_id) for patient_id in patients])
    is_whole = np.array([load_patient(patient_id).is_whole for patient_id in patients])
    for name, chosen in (("all", scores), ("whole contours", scores[is_whole])):
        medians = np.median(np.random.default_rng(0).choice(chosen, (10_000, len(chosen))), 1)
        low, high = np.percentile(medians, [2.5, 97.5])
        print(
            f"{name}: {len(chosen)} patients, median Dice {np.median(chosen):.3f} "
            f"(95% interval {low:.3f} to {high:.3f}), lowest {chosen.min():.3f}"
        )


if __name__ == "__main__":
    main()
