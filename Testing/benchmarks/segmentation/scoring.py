"""What the segmentation benchmark's parts share."""

import warnings

import SimpleITK as sitk

import inference_core

BREADTHS = ("bicondylar_breadth", "bigonial_breadth")


def segment_quietly(source, **options):
    with warnings.catch_warnings(action="ignore", category=inference_core.CheckWarning):
        return inference_core.segment(source, **options)


def dice(first, second):
    first, second = (sitk.GetArrayViewFromImage(image) > 0 for image in (first, second))
    return 2 * (first & second).sum() / (first.sum() + second.sum())
