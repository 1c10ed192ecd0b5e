"""The built-in network padded to ten classes, saved as Auto3DSeg saves its Whole Head model."""

import torch

from inference_core.segmentation.network import load_builtin

MANDIBLE = 8
SKULL = 7
FULL_SIZE = {
    "network": {
        "_target_": "SegResNetDS",
        "init_filters": 32,
        "blocks_down": [1, 2, 2, 4, 4],
        "dsdepth": 4,
        "norm": "instance",
        "in_channels": 1,
        "out_channels": 10,
    },
    "roi_size": [224, 224, 144],
    "normalize_mode": "range",
    "intensity_bounds": [-60, 1700],
    "resample_resolution": [0.458] * 3,
}
_PREFIXES = [
    "SegmentedPropertyCategoryCodeSequence",
    "SegmentedPropertyTypeCodeSequence",
    "SegmentedPropertyTypeModifierCodeSequence",
    "AnatomicRegionSequence",
    "AnatomicRegionModifierSequence",
]
_COLUMNS = [
    f"{prefix}.{field}"
    for prefix in _PREFIXES
    for field in ("CodingSchemeDesignator", "CodeValue", "CodeMeaning")
]
LABELS_CSV = f"""LabelValue,Name,{",".join(_COLUMNS)}
9,rachis
{MANDIBLE},lower jaw,SCT,123037004,Anatomical Structure,SCT,91609006,Mandible,,,,,,,,,
1,masseter_muscle,SCT,123037004,"Structure, anatomical"
2,temporal_muscle
3,lateral_pterygoid_muscle
4,medial_pterygoid_muscle
5,eyeball
6,brain
{SKULL},skull
"""


def write_model_folder(folder, background=0, **config_changes):
    """The built-in network's background becomes the class `background`; the other classes never win."""
    builtin = load_builtin("outliner")
    state = dict(builtin.module.state_dict())
    for name in [name for name in state if ".head." in name]:
        padded = torch.full((10, *state[name].shape[1:]), -1000.0 if name.endswith("bias") else 0.0)
        padded[[background, MANDIBLE]] = state[name]
        state[name] = padded
    config = {
        **builtin.config,
        "network": {**builtin.config["network"], "out_channels": 10},
        "roi_size": [64, 64, 48],
    }
    inner = folder / "whole-head"
    inner.mkdir(parents=True)
    torch.save({"config": config | config_changes, "state_dict": state}, inner / "model.pt")
    (inner / "labels.csv").write_text(LABELS_CSV)
    return folder
