"""The jaw at 2 mm, centred and turned upright as in training. Turned, its condyles come out short."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import SimpleITK as sitk

from inference_core.anatomy.completeness import has_whole_shape, relative_size
from inference_core.anatomy.jaw import align_jaw
from inference_core.anatomy.surface import mask_to_mesh, outer_surfaces
from inference_core.anatomy.template import MIRROR, SUPINE_PITCH
from inference_core.arrays import Floats
from inference_core.formats.grids import box_around, resample_box
from inference_core.progress import Progress, silent
from inference_core.segmentation.calibration import View
from inference_core.segmentation.network import load_builtin
from inference_core.segmentation.pieces import Bone, find_bones
from inference_core.segmentation.runner import run_network

STAGE = "Outlining the mandible"
JAW_SIZES = (0.75, 1.25)  # of the mean shape's
UPSIDE_DOWN = np.array([-1.0, 1.0, -1.0])


@dataclass(frozen=True)
class Pose:
    centre: Floats
    upright: Floats  # columns: the head's left, back and top
    is_whole: bool


@dataclass(frozen=True)
class Outline:
    view: View
    bone: Bone
    pose: Pose

    @property
    def merit(self) -> tuple[bool, float]:
        return self.pose.is_whole, self.bone.millilitres


def outline_jaw(view: View, candidate: Bone, progress: Progress) -> list[Outline]:
    """One outline, or none if the candidate is no jaw."""
    progress(STAGE, 0)
    guess, tries = _pose(candidate), []
    # The pose of a fragment, or of a rough shape, can be misjudged.
    for axes in (guess.upright, np.eye(3), guess.upright * UPSIDE_DOWN):
        tries += [Outline(view, bone, _pose(bone)) for bone in find_bones(_lead(view, guess.centre, axes))]
        if tries and tries[-1].pose.is_whole:
            break
    if not tries:
        return []
    progress(STAGE, 0.5)
    first = max(tries, key=lambda outline: outline.merit)
    pose = first.pose
    plain, mirrored = (_lead(view, pose.centre, axes) for axes in (pose.upright, pose.upright * MIRROR))
    again = find_bones((plain + sitk.Resample(mirrored, plain)) * 0.5, min_ml=0.85 * first.bone.millilitres)
    return [Outline(view, again[0], pose) if again else first]


def _lead(view: View, centre: Floats, axes: Floats) -> sitk.Image:
    outliner = load_builtin("outliner")
    box = box_around(centre @ axes, outliner.window_mm / 2)
    window = view.sample(box, outliner.spacing_mm, axes)
    return run_network(outliner, window, box, STAGE, silent, axes).mandible_lead


def _pose(bone: Bone) -> Pose:
    mask = resample_box(bone.lead, bone.box(4), 1.5, -1) > 0
    jaw = align_jaw(reduce(add, outer_surfaces(mask_to_mesh(mask))))  # one piece alone can fit in any pose
    from_frame = np.linalg.inv(jaw.registration.to_frame)
    centre, upright = from_frame[:3, 3], from_frame[:3, :3] @ SUPINE_PITCH.T
    return Pose(centre, upright, has_whole_shape(jaw) and JAW_SIZES[0] <= relative_size(jaw) <= JAW_SIZES[1])
