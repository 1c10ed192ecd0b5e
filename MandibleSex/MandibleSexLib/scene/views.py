"""How a case looks in the views."""

from collections.abc import Sequence

import slicer
import vtk

from inference_core.osteometry import LINES
from inference_core.report.presentation import BONE, SALIENCY_COLOURS, SEX_COLOURS
from MandibleSexLib.scene.case import Case
from MandibleSexLib.scene.landmarks import place, positions_in
from MandibleSexLib.scene.tables import OUT_OF_DATE, show_record

MALE, FEMALE = (
    tuple(byte / 255 for byte in bytes.fromhex(SEX_COLOURS[sex][1:])) for sex in ("male", "female")
)
LANDMARK_COLOUR, LINE_COLOUR = (0.0, 0.62, 0.38), (0.1, 0.25, 0.3)
# The array, the legend's title, the colours, and the lowest value.
MAPS = {
    "magnitude": ("Saliency", "Saliency", SALIENCY_COLOURS, 0.0),
    "signed": ("SignedSaliency", "+ Female\n- Male", (MALE, BONE, FEMALE), -1.0),
}
_MAP_ATTRIBUTE = "MandibleSex.Colours"


def show_new_result(case: Case) -> None:
    case.is_shown = True
    _swap_input(case)
    show_only(case)
    paint(case, case.changes())


def show_only(shown: Case | None) -> None:
    """One person's result must not stand in another's scan."""
    for case in Case.all():
        if case.is_shown != (case == shown):
            case.is_shown = case == shown
            _swap_input(case)
            if case != shown:
                paint(case, case.changes())


def paint(case: Case, changes: Sequence[str]) -> None:
    """Bring its nodes into line with its `display`, and mark them if there are `changes`."""
    display, is_shown = case.display, case.is_shown
    if case.model:
        _paint_surface(case, case.model, bool(changes))
    if case.table:
        show_record(case.table, case.record, changes)
    if case.landmarks:
        case.landmarks.GetDisplayNode().SetVisibility(is_shown and display.landmarks)
        case.landmarks.GetDisplayNode().SetPointLabelsVisibility(display.names)
    excluded = case.settings.exclude
    for key, line in case.lines.items():
        line.GetDisplayNode().SetVisibility(is_shown and display.lines and key not in excluded)
    follow_landmarks(case)


def follow_landmarks(case: Case) -> None:
    if case.landmarks is None:
        return
    positions = case.found_landmarks | positions_in(case.landmarks, case.found_landmarks)
    for key, line in case.lines.items():
        ends = {end: positions[end] for end in LINES[key]}
        if positions_in(line, ends) != ends:
            place(line, ends)


def _swap_input(case: Case) -> None:
    """The bone that was given would cover the surface that was measured."""
    if isinstance(case.input, slicer.vtkMRMLModelNode) and case.input.GetDisplayNode() and case.is_shown:
        case.input.GetDisplayNode().SetVisibility(False)
    if case.segmentation and (looks := case.segmentation.GetDisplayNode()):
        if case.is_shown:
            looks.SetVisibility3D(False)
        if case.segmentation is not case.input:
            looks.SetVisibility(case.is_shown)


def _paint_surface(case: Case, model: slicer.vtkMRMLModelNode, is_stale: bool) -> None:
    looks, display = model.GetDisplayNode(), case.display
    has_map = display.colours in MAPS and bool(case.record["saliency_by_region"])  # a damaged jaw has none
    legend = slicer.modules.colors.logic().AddDefaultColorLegendDisplayNode(model)
    with slicer.util.NodeModify(looks):
        looks.SetVisibility(case.is_shown)
        looks.SetOpacity(display.opacity)
        looks.SetScalarVisibility(has_map)
        if has_map:
            array, title, _, lowest = MAPS[display.colours]
            looks.SetActiveScalar(array, vtk.vtkAssignAttribute.POINT_DATA)
            looks.SetAndObserveColorNodeID(_colour_node(display.colours).GetID())
            looks.SetScalarRange(lowest, 1)
            legend.SetTitleText(OUT_OF_DATE if is_stale else title)
    legend.SetVisibility(case.is_shown and has_map and display.legend)


def _colour_node(name: str) -> slicer.vtkMRMLProceduralColorNode:
    nodes: list[slicer.vtkMRMLProceduralColorNode] = slicer.util.getNodesByClass("vtkMRMLProceduralColorNode")
    if known := [node for node in nodes if node.GetAttribute(_MAP_ATTRIBUTE) == name]:
        return known[0]
    array, _, colours, _ = MAPS[name]
    node = slicer.vtkMRMLProceduralColorNode()
    node.SetName(f"{array} colours")
    node.SetAttribute(_MAP_ATTRIBUTE, name)
    node.SetType(node.User)
    node.SetHideFromEditors(False)  # so that the Save dialog lists it
    for step, colour in enumerate(colours):
        node.GetColorTransferFunction().AddRGBPoint(step / (len(colours) - 1), *colour)
    slicer.mrmlScene.AddNode(node)
    return node


def style_surface(model: slicer.vtkMRMLModelNode) -> slicer.vtkMRMLModelNode:
    model.CreateDefaultDisplayNodes()
    looks = model.GetDisplayNode()
    looks.SetColor(*BONE)
    looks.SetAmbient(0.25)
    looks.SetDiffuse(0.8)
    looks.SetScalarRangeFlag(looks.UseManualScalarRange)
    for name in MAPS:  # a scene must load them before the legend
        looks.SetAndObserveColorNodeID(_colour_node(name).GetID())
    legend = slicer.modules.colors.logic().AddDefaultColorLegendDisplayNode(model)
    legend.SetLabelFormat("%.2f")
    legend.SetSize(0.1, 0.35)
    return model


def style_landmarks(node: slicer.vtkMRMLMarkupsNode) -> slicer.vtkMRMLMarkupsNode:
    _style_markups(node, LANDMARK_COLOUR, 2.6).SetTextScale(2.5)
    return node


def style_line(node: slicer.vtkMRMLMarkupsNode) -> slicer.vtkMRMLMarkupsNode:
    """Locked: it follows the landmarks."""
    node.SetLocked(True)
    looks = _style_markups(node, LINE_COLOUR, 0.6)
    looks.SetLineThickness(0.8)
    looks.SetPointLabelsVisibility(False)
    looks.SetVisibility2D(False)
    looks.SetOccludedVisibility(True)  # most run through the bone
    return node


def _style_markups(
    node: slicer.vtkMRMLMarkupsNode, colour: tuple[float, float, float], millimetres: float
) -> slicer.vtkMRMLMarkupsDisplayNode:
    node.CreateDefaultDisplayNodes()
    looks = node.GetDisplayNode()
    looks.SetSelectedColor(*colour)
    looks.SetUseGlyphScale(False)
    looks.SetGlyphSize(millimetres)
    looks.SetPropertiesLabelVisibility(False)
    return looks
