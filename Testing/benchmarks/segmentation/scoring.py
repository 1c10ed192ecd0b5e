"""What the parts share. Each has `report(map)`, which returns Markdown."""

import warnings

import numpy as np
import SimpleITK as sitk
import torch

import inference_core

BREADTHS = ("bicondylar_breadth", "bigonial_breadth")


def use_one_core():
    torch.set_num_threads(1)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)


def segment_quietly(source, **options):
    with warnings.catch_warnings(action="ignore", category=inference_core.CheckWarning):
        return inference_core.segment(source, **options)


def dice(first, second):
    first, second = (sitk.GetArrayViewFromImage(image) > 0 for image in (first, second))
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def with_interval(values, statistic, form):
    """And its 95% bootstrap interval."""
    resampled = statistic(np.random.default_rng(0).choice(values, (10_000, len(values))), axis=1)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return f"{statistic(values):{form}} ({low:{form}} to {high:{form}})"


def table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))
