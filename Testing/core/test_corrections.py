import json

import numpy as np
import pytest
import SimpleITK as sitk

import inference_core
from inference_core import InputError
from inference_core.anatomy.corrections import correct
from inference_core.formats.drafts import read_draft, write_draft
from inference_core.formats.grids import crop_to_content, index_to_physical
from inference_core.formats.landmarks import read_markups, write_markups
from inference_core.results import Edits


def painted(mask, centre, radius, value):
    mask = sitk.ConstantPad(crop_to_content(mask), [8] * 3, [8] * 3)
    voxels = sitk.GetArrayFromImage(mask)
    places = index_to_physical(mask, np.indices(voxels.shape).reshape(3, -1).T[:, ::-1])
    voxels.ravel()[np.linalg.norm(places - centre, axis=1) < radius] = value
    edited = sitk.GetImageFromArray(voxels)
    edited.CopyInformation(mask)
    return edited


def test_on_thick_slices_an_unchanged_mask_gives_the_cts_own_result(dicom_estimate, tmp_path):
    assert dicom_estimate.draft.between_slices is not None
    write_draft(dicom_estimate.draft, tmp_path / "draft.npz")
    again = inference_core.estimate(dicom_estimate.mask, draft=tmp_path / "draft.npz")
    assert again.record("") == dicom_estimate.record("")


@pytest.mark.parametrize("value", [0, 1])
def test_on_thick_slices_an_edit_changes_only_its_own_place(dicom_estimate, value):
    first = dicom_estimate
    edited = painted(first.mask, first.landmarks["condyle_lateral_left"], 4, value)
    again = inference_core.estimate(edited, draft=first.draft)
    change = again.measurements["bicondylar_breadth"] - first.measurements["bicondylar_breadth"]
    assert 0.5 < change * (1 if value else -1) < 4.5
    assert (again.edits.added_mm3 > 0, again.edits.removed_mm3 > 0) == (value == 1, value == 0)
    jaw = correct(first.draft, edited).jaw
    changed = jaw != sitk.Resample(first.draft.jaw, jaw, interpolator=sitk.sitkNearestNeighbor)
    places = index_to_physical(jaw, np.argwhere(sitk.GetArrayViewFromImage(changed))[:, ::-1])
    assert np.linalg.norm(places - first.landmarks["condyle_lateral_left"], axis=1).max() < 9


def test_another_jaws_draft_is_refused(head_estimate):
    moved = sitk.Image(head_estimate.mask)
    moved.SetOrigin(np.add(moved.GetOrigin(), 25))
    with pytest.raises(InputError, match="no correction"):
        inference_core.estimate(moved, draft=head_estimate.draft)


def test_a_draft_needs_a_mask_and_a_whole_file(head_estimate, mean_jaw, tmp_path):
    with pytest.raises(InputError, match="go with a mask"):
        inference_core.estimate(mean_jaw, draft=head_estimate.draft)
    write_draft(head_estimate.draft, path := tmp_path / "draft.npz")
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        read_draft(path)


def test_a_scan_of_another_place_is_left_out_of_the_report(head, head_estimate):
    elsewhere = sitk.Image(head)
    elsewhere.SetOrigin(np.add(head.GetOrigin(), 900))
    result = inference_core.estimate(head_estimate.mask, scan=elsewhere)
    assert result.scan is None
    assert "no CT of the same place" in result.warnings[-1]


def test_of_a_saved_landmark_file_only_the_moved_count(mean_jaw, mesh_estimate, tmp_path):
    landmarks = dict(mesh_estimate.landmarks)
    up = landmarks["condylion_left"] - landmarks["gonion_left"]
    landmarks["condylion_left"] = landmarks["condylion_left"] + 2 * up / np.linalg.norm(up)
    write_markups(landmarks, tmp_path / "moved.mrk.json")
    result = inference_core.estimate(mean_jaw, landmarks=tmp_path / "moved.mrk.json")
    assert result.edits == Edits(moved_landmarks={"condylion_left": pytest.approx(2, abs=0.02)})
    changes = {key: value - mesh_estimate.measurements[key] for key, value in result.measurements.items()}
    assert changes["ramus_height_left"] == pytest.approx(2, abs=0.02)
    assert changes["ramus_height_right"] == 0
    assert result.p_female == mesh_estimate.p_female


def test_a_landmark_on_the_wrong_side_is_refused(mean_jaw, mesh_estimate):
    with pytest.raises(InputError, match="left gonion lateral moved, the bigonial breadth is 0 mm"):
        inference_core.estimate(
            mean_jaw, landmarks={"gonion_lateral_left": mesh_estimate.landmarks["gonion_lateral_right"]}
        )


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([{"label": "F-1", "position": [0, 0, 0]}], "Unknown landmark 'F-1'"),
        ([{"label": label, "position": [0, 0, 0]} for label in ("gonion_left", "Gonion left")], "twice"),
        ([{"label": "gnathion", "position": [0, float("nan"), 0]}], "not three numbers"),
        ([{"label": "gnathion"}], "Cannot read"),
    ],
)
def test_a_bad_landmark_file_is_named(tmp_path, points, cause):
    (tmp_path / "a.mrk.json").write_text(json.dumps({"markups": [{"controlPoints": points}]}))
    with pytest.raises(InputError, match=cause):
        read_markups(tmp_path / "a.mrk.json")
