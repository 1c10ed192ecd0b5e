"""One estimate: from a node to the command's input, and from its output to a case."""

from pathlib import Path

import slicer

from inference_core import InputError
from inference_core.report.presentation import DEMO_NAME, SYNTHETIC
from MandibleSexLib.planning import Plan, is_ct
from MandibleSexLib.scene import results, views
from MandibleSexLib.scene.case import DRAFT, REPORT, Case, Labels
from MandibleSexLib.scene.files import write_mesh
from MandibleSexLib.scene.geometry import volume_voxels
from MandibleSexLib.scene.images import writing_image
from MandibleSexLib.scene.landmarks import Positions, read_positions, write_positions
from MandibleSexLib.scene.point_lists import points_of
from MandibleSexLib.scene.segments import (
    check_shares_correction,
    labelmap_of,
    reference_volume,
    segment_surface,
    segment_voxels,
)
from MandibleSexLib.scene.stamps import Stamp, stamp_input, stamp_segment
from MandibleSexLib.steps import Steps
from MandibleSexLib.worker import workspace

SYNTHETIC_ATTRIBUTE = "MandibleSex.Synthetic"
SCAN_MARGIN_MM = 35.0  # what the report shows around the jaw


def estimating(planned: Plan, download: bool = False) -> Steps[Case]:
    """The scene changes only in the last step."""
    options = planned.settings.estimate_options()
    options += planned.settings.segmenter_options(download) if planned.segments_a_ct else []
    input_stamp = stamp_input(planned.source) if planned.source else None
    segment_stamp = stamp_segment(*planned.segment) if planned.segment else None
    landmarks_before = planned.earlier.moved_landmarks if planned.earlier else {}
    with workspace() as work:
        inputs = yield from _writing_inputs(planned, work.folder)
        (record,) = yield from work.command("estimate", *inputs, *options, "--out", work.folder / "out")
        if record["status"] == "refused":
            raise InputError(record["reason"])
        yield "Showing the result", 0
        folder = Path(record.pop("folder"))
        is_of_points = isinstance(planned.source, slicer.vtkMRMLMarkupsNode)
        surface = None if is_of_points else results.read_surface(folder)
        found = {} if is_of_points else read_positions(folder / "landmarks.mrk.json")
        case = _open_case(planned, folder, segment_stamp)
        case.keep_file(folder / REPORT)
        if not planned.is_correction:
            case.keep_file(folder / DRAFT)

    case.record = record | _describe_input(case, record["warnings"])
    case.settings = case.used_settings = planned.settings
    case.used_input = input_stamp
    if is_of_points:
        results.put_table(case)
    else:
        results.put_nodes(case, surface, _settle_landmarks(case, planned, found, landmarks_before))
    views.show_new_result(case)
    return case


def _settle_landmarks(case: Case, planned: Plan, found: Positions, before: Positions) -> Positions:
    """Returns where they are to be shown."""
    dragged_meanwhile = {
        name: position for name, position in case.moved_landmarks.items() if position != before.get(name)
    }
    used = {name: position for name, position in planned.landmarks.items() if name in found}
    # The command returns a moved landmark as it was given, so where it was found is kept from before.
    case.found_landmarks = found | {name: case.found_landmarks[name] for name in used}
    case.used_landmarks = used
    return {name: (used | dragged_meanwhile).get(name, found[name]) for name in found}


def _writing_inputs(planned: Plan, folder: Path) -> Steps[list[str | Path]]:
    """Returns the command's arguments. No file's name holds a node's, which is often the patient's."""
    source, arguments = planned.source, list[str | Path]()
    image, mesh, scan, landmarks = (
        folder / name for name in ("input.nhdr", "input.ply", "scan.nhdr", "landmarks.mrk.json")
    )
    if isinstance(source, slicer.vtkMRMLMarkupsNode):
        write_positions(points_of(source), landmarks)
        return [landmarks]
    if planned.segment and labelmap_of(*planned.segment) is None:
        write_mesh(segment_surface(*planned.segment), planned.segment[0], mesh)
    elif planned.segment:
        jaw, volume = segment_voxels(*planned.segment), reference_volume(planned.segment[0])
        yield from writing_image(jaw, image)
        if planned.is_correction and planned.earlier and (draft := planned.earlier.file(DRAFT)):
            (folder / DRAFT).write_bytes(draft)
            arguments += ["--draft", folder / DRAFT]
        was_a_mask = volume is source and planned.earlier and not planned.earlier.record["segmenter"]
        if volume and is_ct(volume) and not was_a_mask:
            ct = volume_voxels(volume)
            check_shares_correction(jaw, ct)
            yield from writing_image(ct.around(jaw, SCAN_MARGIN_MM), scan)
            arguments += ["--scan", scan]
    elif isinstance(source, slicer.vtkMRMLModelNode):
        write_mesh(source.GetPolyData(), source, mesh)
    elif isinstance(source, slicer.vtkMRMLScalarVolumeNode):
        yield from writing_image(volume_voxels(source), image)
    if planned.landmarks:
        write_positions(planned.landmarks.items(), landmarks)
        arguments += ["--landmarks", landmarks]
    return [mesh if mesh.exists() else image, *arguments]


def _open_case(planned: Plan, folder: Path, segment_stamp: Stamp | None) -> Case:
    source, earlier, segment = planned.source, planned.earlier, planned.segment
    needed = [source, earlier and earlier.node, segment and segment[0]]
    if any(node and node.GetScene() is None for node in needed):
        raise InputError("The input was deleted during the estimate.")
    if segment is None and isinstance(source, slicer.vtkMRMLScalarVolumeNode):
        segment = results.add_segmentation(folder, source)
        segment_stamp = stamp_segment(*segment)
        if earlier and earlier.segmentation:  # it stays in the scene, as it may hold hours of edits
            earlier.segmentation.GetDisplayNode().SetVisibility(False)
    if earlier is None:
        assert source
        earlier = Case.create(source)
        earlier.labels = Labels(DEMO_NAME if source.GetAttribute(SYNTHETIC_ATTRIBUTE) else "")
    earlier.segmentation, earlier.segment_id = segment or (None, "")
    earlier.used_segment = segment_stamp
    return earlier


def _describe_input(case: Case, warnings: list[str]) -> dict[str, object]:
    is_synthetic = case.input is not None and case.input.GetAttribute(SYNTHETIC_ATTRIBUTE)
    return {
        "input": case.input.GetName() if case.input else case.record["input"],
        "warnings": [SYNTHETIC, *warnings] if is_synthetic else warnings,
    }
