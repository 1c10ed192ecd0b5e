"""What an estimate starts from: the input anew, or an earlier result with the analyst's corrections."""

from dataclasses import dataclass, replace

import slicer

from inference_core import InputError
from MandibleSexLib.scene.case import Case
from MandibleSexLib.scene.landmarks import Positions
from MandibleSexLib.scene.segments import choose_mandible
from MandibleSexLib.settings import Settings


@dataclass(frozen=True)
class Plan:
    source: slicer.vtkMRMLDisplayableNode | None  # None if it was deleted after an earlier estimate
    earlier: Case | None
    settings: Settings
    segment: tuple[slicer.vtkMRMLSegmentationNode, str] | None  # to be used as it is
    is_correction: bool  # of the earlier result's segment
    landmarks: Positions

    @property
    def segments_a_ct(self) -> bool:
        return self.segment is None and is_ct(self.source)


def is_ct(node: slicer.vtkMRMLNode | None) -> bool:
    return node is not None and node.GetClassName() == "vtkMRMLScalarVolumeNode"


def plan(node: slicer.vtkMRMLDisplayableNode, settings: Settings, afresh: bool = False) -> Plan:
    """The analyst's corrections carry over unless the input has changed, or `afresh`."""
    kinds = (
        slicer.vtkMRMLScalarVolumeNode,
        slicer.vtkMRMLSegmentationNode,
        slicer.vtkMRMLModelNode,
        slicer.vtkMRMLMarkupsFiducialNode,
    )
    if not isinstance(node, kinds) or node.GetScene() is None:
        raise InputError("The input must be a volume, a segmentation, a model or a point list in the scene.")
    earlier = Case.of(node)
    source = earlier.input if earlier else node
    kept = earlier if earlier and not afresh and not earlier.input_has_changed else None
    segment, is_correction = None, False
    if isinstance(source, slicer.vtkMRMLSegmentationNode):
        segment = source, choose_mandible(source, settings.segment)
        kept = kept if kept and kept.segment_id == segment[1] else None
        is_correction, settings = kept is not None, replace(settings, segment=segment[1])
    elif kept and kept.segmentation and kept.has_segment:
        is_correction = not is_ct(source) or settings.drawing == kept.used_settings.drawing
        segment = (kept.segmentation, kept.segment_id) if is_correction else None
    if source is None and segment is None:
        raise InputError("The input of this result has been deleted. Load it again.")
    return Plan(source, earlier, settings, segment, is_correction, kept.moved_landmarks if kept else {})
