"""One specimen's result in the scene, and all that it was made from. It is saved with the scene."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import slicer

from inference_core import InputError
from inference_core.osteometry import LINES
from inference_core.report.sign_off import SignOff
from MandibleSexLib.scene.files import write_mesh
from MandibleSexLib.scene.landmarks import Positions, moved_from, place, positions_in
from MandibleSexLib.scene.segments import segment_names
from MandibleSexLib.scene.stamps import Stamp, stamp_input, stamp_segment
from MandibleSexLib.scene.tables import out_of_date
from MandibleSexLib.settings import Settings, absolute

CASE_VERSION = 1
VERSION_ATTRIBUTE = "MandibleSex.CaseVersion"
DRAFT, REPORT = "draft.npz", "report.html"  # the command's files that a case keeps


@dataclass(frozen=True)
class Display:
    colours: str = "magnitude"  # or "signed", or "none"
    opacity: float = 1.0
    legend: bool = True
    landmarks: bool = True
    names: bool = False
    lines: bool = True


@dataclass(frozen=True)
class Labels:
    case: str = ""
    analyst: str = ""


class _Stored[T]:
    """A dataclass or a plain value, kept as JSON in a parameter of the case's node."""

    def __init__(self, default: T, kind: type | None = None) -> None:
        self._default, self._kind = default, kind

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, case: "Case", _owner: type) -> T:
        stored = json.loads(case.node.GetParameter(self._name) or "null")
        value: T = self._default if stored is None else self._kind(**stored) if self._kind else stored
        return value

    def __set__(self, case: "Case", value: T) -> None:
        case.node.SetParameter(self._name, json.dumps(value, default=asdict))


class _Linked[Node: slicer.vtkMRMLNode]:
    """A node that the case refers to. The user may have deleted it."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._role = name

    def __get__(self, case: "Case", _owner: type) -> Node | None:
        node: Node | None = case.node.GetNodeReference(self._role)
        return node

    def __set__(self, case: "Case", node: Node | None) -> None:
        case.node.SetNodeReferenceID(self._role, node.GetID() if node else None)


@dataclass
class Case:
    node: slicer.vtkMRMLScriptedModuleNode

    input = _Linked[slicer.vtkMRMLDisplayableNode]()
    segmentation = _Linked[slicer.vtkMRMLSegmentationNode]()  # the input itself, or the one drawn on it
    model = _Linked[slicer.vtkMRMLModelNode]()
    table = _Linked[slicer.vtkMRMLTableNode]()
    landmarks = _Linked[slicer.vtkMRMLMarkupsNode]()

    record = _Stored[dict[str, Any]]({})  # the command's JSON line
    settings = _Stored(Settings(), Settings)
    display = _Stored(Display(), Display)
    labels = _Stored(Labels(), Labels)
    is_shown = _Stored(False)

    # What the result was made from.
    segment_id = _Stored("")
    used_settings = _Stored(Settings(), Settings)
    used_input = _Stored[Stamp | None](None, Stamp)
    used_segment = _Stored[Stamp | None](None, Stamp)
    used_landmarks = _Stored[Positions]({})  # the moved ones
    found_landmarks = _Stored[Positions]({})
    _confirmed = _Stored[Stamp | None](None, Stamp)

    @classmethod
    def all(cls) -> list[Self]:
        nodes = slicer.util.getNodesByClass("vtkMRMLScriptedModuleNode")
        return [cls(node) for node in nodes if node.GetAttribute(VERSION_ATTRIBUTE) == str(CASE_VERSION)]

    @classmethod
    def of(cls, node: slicer.vtkMRMLNode) -> Self | None:
        """The case that a node is the input, the segmentation, the surface or the found landmarks of."""
        owners = (
            case for case in cls.all() if node in (case.input, case.segmentation, case.model, case.landmarks)
        )
        return next(owners, None)

    @classmethod
    def create(cls, source: slicer.vtkMRMLDisplayableNode) -> Self:
        node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScriptedModuleNode", "Mandible Sex case")
        node.SetAttribute(VERSION_ATTRIBUTE, str(CASE_VERSION))
        case = cls(node)
        case.input = source
        return case

    @classmethod
    def remove_abandoned(cls) -> None:
        """A case is hidden and holds pictures of the scan, so it goes when the user deletes its nodes."""
        for case in cls.all():
            is_reachable = case.input or case.segmentation or case.model
            if not (is_reachable and (case.model or case.table or case.landmarks)):
                slicer.mrmlScene.RemoveNode(case.node)

    @property
    def lines(self) -> dict[str, slicer.vtkMRMLMarkupsNode]:
        """By the measurement's key."""
        return {key: line for key in LINES if (line := self.node.GetNodeReference(f"line_{key}"))}

    def link_line(self, key: str, line: slicer.vtkMRMLMarkupsNode) -> None:
        self.node.SetNodeReferenceID(f"line_{key}", line.GetID())

    @property
    def is_of_points(self) -> bool:
        """Then it has no surface, segment or landmarks of its own."""
        return isinstance(self.input, slicer.vtkMRMLMarkupsNode)

    @property
    def has_segment(self) -> bool:
        return self.segmentation is not None and self.segment_id in segment_names(self.segmentation)

    @property
    def input_has_changed(self) -> bool:
        return self.input is not None and not stamp_input(self.input).matches(self.used_input)

    @property
    def moved_landmarks(self) -> Positions:
        if self.landmarks is None:
            return self.used_landmarks
        return moved_from(positions_in(self.landmarks, self.found_landmarks), self.found_landmarks)

    def reset_landmarks(self) -> None:
        """Put them back where they were found."""
        if self.landmarks:
            place(self.landmarks, self.found_landmarks)

    @property
    def confirmed(self) -> bool:
        """Whether the analyst has checked the segment, or a model's surface, as it is now."""
        return self._confirmed is not None and self._confirmed.matches(self._stamp_bone())

    @confirmed.setter
    def confirmed(self, is_confirmed: bool) -> None:
        self._confirmed = self._stamp_bone() if is_confirmed else None

    def changes(self) -> list[str]:
        """What has changed since the estimate. If anything has, the result is out of date."""
        now, then = self.settings, self.used_settings
        moved, used = self.moved_landmarks, self.used_landmarks
        changed = {
            "the input": self.input_has_changed,
            "the segment": self.used_segment and not self.used_segment.matches(self._stamp_bone()),
            "the landmarks": moved.keys() != used.keys() or moved_from(moved, used),
            "the measurements marked as damaged": now.exclude != then.exclude,
            "the settings": now.effective != then.effective,
        }
        return [what for what, is_changed in changed.items() if is_changed]

    def save_report(self, path: str | Path, *, case: str = "", analyst: str = "") -> None:
        """`case` and `analyst` stand in for its `labels`."""
        self._refuse_if_out_of_date()
        sign_off = SignOff(case or self.labels.case, analyst or self.labels.analyst, self.confirmed)
        absolute(path).write_bytes(sign_off.fill_in(self.file(REPORT).decode()))

    def export_mesh(self, path: str | Path, coordinates: str = "LPS") -> None:
        """The measured surface. VTP and VTK files keep its saliency."""
        self._refuse_if_out_of_date()
        if self.is_of_points:
            raise InputError("A result from landmarks has no surface.")
        if self.model is None:
            raise InputError("The result's surface has been deleted. Estimate again.")
        write_mesh(self.model.GetPolyData(), self.model, absolute(path), coordinates)

    def file(self, name: str) -> bytes:
        """One that the command wrote, or nothing."""
        stored = self.node.GetParameter(name)
        return zlib.decompress(base64.b64decode(stored)) if stored else b""

    def keep_file(self, path: Path) -> None:
        content = base64.b64encode(zlib.compress(path.read_bytes())).decode() if path.exists() else ""
        self.node.SetParameter(path.name, content)

    def _stamp_bone(self) -> Stamp | None:
        if self.segmentation and self.has_segment:
            return stamp_segment(self.segmentation, self.segment_id)
        return stamp_input(self.input) if self.input and not self.used_segment else None

    def _refuse_if_out_of_date(self) -> None:
        if changes := self.changes():
            raise InputError(f"{out_of_date(changes)} Estimate again.")
