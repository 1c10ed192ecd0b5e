"""The mandible in a label map, or among the segments and layers of Slicer's `.seg.nrrd`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from inference_core.errors import InputError
from inference_core.formats.grids import image_like
from inference_core.formats.segment_names import mandible_among

Label = int | str  # a value, or a segment's name
WHOLE_NUMBER_TOLERANCE = 1e-3  # NIfTI writers scale their values, so 1 comes back as 0.99999994


@dataclass(frozen=True)
class _Segment:
    name: str
    terminology: str
    layer: int
    value: int | None  # None where the segment has its layer to itself


def has_segments(image: sitk.Image) -> bool:
    return bool(image.HasMetaDataKey("Segment0_ID") or image.HasMetaDataKey("Segment0_Name"))


def read_label(label: Label | None) -> Label | None:
    """Digits are a value."""
    return int(label) if isinstance(label, str) and re.fullmatch(r"\s*-?\d+\s*", label) else label


def select_label(image: sitk.Image, label: Label | None) -> sitk.Image:
    """The mandible as 1 on 0: the given label, else the segment that says it is, else the only label."""
    label = read_label(label)
    segments, is_layered = _segments(image), image.GetNumberOfComponentsPerPixel() > 1
    layers = sitk.GetArrayViewFromImage(image).reshape(*image.GetSize()[::-1], -1)
    if segment := _meant(segments, label):
        voxels = layers[..., segment.layer]
        inside = voxels > 0 if segment.value is None else voxels == segment.value
        if not inside.any():
            raise InputError(f"The segment {segment.name!r} is empty. Name the mandible's with --label.")
    elif is_layered or isinstance(label, str):
        raise _choice(segments)
    else:
        inside = _with_value(layers[..., 0], label, segments)
    mask = image_like(image, inside.view(np.uint8))
    name_labels(mask, {1: "Mandible"})
    return mask


def name_labels(mask: sitk.Image, names: Mapping[int, str]) -> None:
    """Attach the names as Slicer's segment fields, which NRRD files keep."""
    mask.SetMetaData("Segmentation_ReferenceImageExtentOffset", "0 0 0")
    extent = " ".join(f"0 {size - 1}" for size in mask.GetSize())
    for index, (value, name) in enumerate(sorted(names.items())):
        fields = {"ID": f"Segment_{value}", "Name": name, "LabelValue": value, "Layer": 0, "Extent": extent}
        for field, content in fields.items():
            mask.SetMetaData(f"Segment{index}_{field}", str(content))


def _segments(image: sitk.Image) -> list[_Segment]:
    """Before Slicer 4.11 each segment had its own layer, and stated neither layer nor value."""
    fields: dict[int, dict[str, str]] = {}
    for key in image.GetMetaDataKeys():
        if found := re.fullmatch(r"Segment(\d+)_(\w+)", key):
            fields.setdefault(int(found[1]), {})[found[2]] = image.GetMetaData(key).strip()
    segments, layers = [], image.GetNumberOfComponentsPerPixel()
    for index, of in sorted(fields.items()):
        layer, value = of.get("Layer", "0" if layers == 1 else str(index)), of.get("LabelValue", "")
        if not (layer.isdecimal() and int(layer) < layers and (value.isdecimal() or len(fields) == layers)):
            return []  # another program has changed the voxels and kept the list
        terminology = of.get("Tags", "").partition("TerminologyEntry:")[2]
        segments.append(
            _Segment(of.get("Name", ""), terminology, int(layer), int(value) if value.isdecimal() else None)
        )
    return segments


def _meant(segments: list[_Segment], label: Label | None) -> _Segment | None:
    if label is None:
        return mandible_among({segment: (segment.name, segment.terminology) for segment in segments})
    wanted = label.strip().casefold() if isinstance(label, str) else label
    meant = [segment for segment in segments if wanted in (segment.name.casefold(), segment.value)]
    return meant[0] if len(meant) == 1 else None


def _with_value(voxels: np.ndarray, label: int | None, segments: list[_Segment]) -> np.ndarray:
    if voxels.dtype.kind == "f":
        if any(np.abs(plane - np.rint(plane)).max() > WHOLE_NUMBER_TOLERANCE for plane in voxels):
            raise InputError(
                "The image is neither a CT nor a mask of whole-numbered labels. Threshold it, or export it "
                "again."
            )
        voxels = np.rint(voxels)
    labels = np.unique(voxels[voxels != min(voxels.min(), 0)]).astype(int).tolist()
    if not labels:
        raise InputError("The mask is empty. Give a mask of the mandible.")
    if label is None and len(labels) == 1:
        (label,) = labels
    if label not in labels:
        names = {segment.value: f" ({segment.name})" for segment in segments}
        listed = ", ".join(f"{value}{names.get(value, '')}" for value in labels)
        raise InputError(f"The mask holds the labels {listed}. Say which is the mandible with --label.")
    return np.asarray(voxels == label)


def _choice(segments: list[_Segment]) -> InputError:
    if not segments:
        return InputError("The mask names no segments. Export it as one layer, and give --label a number.")
    names = ", ".join(repr(segment.name) for segment in segments)
    return InputError(f"The mask holds the segments {names}. Say which is the mandible with --label NAME.")
