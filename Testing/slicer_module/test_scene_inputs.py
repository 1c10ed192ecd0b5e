"""What the child is given. No network runs here."""

import numpy as np
import pytest
import SimpleITK as sitk
import slicer

from inference_core import InputError
from inference_core.formats.conventions import PADDING_HU
from inference_core.formats.grids import index_to_physical
from inference_core.formats.specimens import read_specimen
from MandibleSexLib.scene.geometry import from_world, to_world, volume_voxels
from MandibleSexLib.scene.images import writing_image
from MandibleSexLib.scene.segments import MANDIBLE_TERMINOLOGY, find_mandible
from MandibleSexLib.steps import finish
from Testing.standins.dicom import density, write_series
from Testing.standins.slicer_app import grid_transform

LPS_TO_RAS = np.array([-1, -1, 1])
TUMOUR_OF_THE_MANDIBLE = "List~SCT^49755003^Altered~SCT^4147007^Mass~^^~Codes~SCT^91609006^Mandible~^^"


def read_scan(path):
    (read,) = read_specimen(path).readers.values()
    return read()


def exported(volume, folder):
    finish(writing_image(volume_voxels(volume), folder / "scan.nhdr"))
    return read_scan(folder / "scan.nhdr")


@pytest.mark.parametrize("tilt", [0, 18])
@pytest.mark.parametrize(
    "depths", [np.arange(0, 40, 2.0), [*range(12), *range(12, 40, 3)], [*range(10), *range(20, 30)]]
)
def test_a_series_reaches_the_child_as_the_command_reads_it(app, saved, tmp_path, depths, tilt):
    series = write_series(tmp_path / "series", [float(depth) for depth in depths], tilt)
    ours, theirs = exported(app.load_series(series, "CT"), saved), read_scan(series)
    assert ours.image.IsCongruentImageGeometry(theirs.image, 1e-4, 1e-5)
    assert ours.notes == theirs.notes
    difference = np.subtract(*map(sitk.GetArrayFromImage, (ours.image, theirs.image)))
    assert np.mean(np.abs(difference) > 1) < 0.001  # the padding's edge
    if theirs.notes:
        assert ours.slices.depths == pytest.approx(theirs.slices.depths, abs=1e-3)


def test_a_warped_volume_is_resampled_to_where_it_is_shown(app, saved, tmp_path):
    volume = app.load_series(write_series(tmp_path / "series", np.arange(0, 60, 2.0)), "CT")
    shifts = np.random.default_rng(0).uniform(-4, 4, (3, 3, 3, 3))
    app.put_under(volume, grid_transform(shifts, (-40, -80, -10), (40, 45, 40)))

    image = exported(volume, saved).image

    voxels = sitk.GetArrayFromImage(image)
    inner = np.argwhere(voxels[5:-5, 8:-8, 10:-10] != PADDING_HU) + np.array([5, 8, 10])
    shown_at = index_to_physical(image, inner[:, ::-1]) * LPS_TO_RAS
    assert len(inner) > 10_000 and np.any(voxels == PADDING_HU)
    assert voxels[tuple(inner.T)] == pytest.approx(density(from_world(volume, shown_at) * LPS_TO_RAS), abs=2)
    assert to_world(volume, from_world(volume, shown_at)) == pytest.approx(shown_at, abs=0.05)


@pytest.mark.parametrize(
    ("segments", "expected"),
    [
        ({"Skull": "", "mandible": "", "teeth_lower": ""}, "mandible"),
        ({"Mandibular canal": "", "Mandible": ""}, "Mandible"),
        ({"MAND": "", "MAX": ""}, "MAND"),
        ({"Bone_Mandible": "", "Parotid_L": ""}, "Bone_Mandible"),
        ({"lower_jawbone": "", "upper_jawbone": ""}, "lower_jawbone"),
        ({"Mandible": "", "Čeljust": MANDIBLE_TERMINOLOGY}, "Čeljust"),
        ({"Copy": MANDIBLE_TERMINOLOGY, "Mandible": MANDIBLE_TERMINOLOGY}, "Mandible"),
        ({"Tumour": TUMOUR_OF_THE_MANDIBLE, "Mandible": ""}, "Mandible"),
        ({"Segment_1": ""}, "Segment_1"),
        ({"Segment_1": "", "Segment_2": ""}, None),
        ({"Mandible": "", "Mandible_1": ""}, None),
        ({"Mandible tumour": "", "Skull": ""}, None),
    ],
)
def test_the_mandible_is_found_by_terminology_then_by_name(app, segments, expected):
    node = app.scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    for name, terminology in segments.items():
        segment = slicer.vtkSegment()
        segment.SetName(name)
        segment.SetTerminology(terminology)
        node.GetSegmentation().AddSegment(segment, name)
    assert find_mandible(node) == expected


def test_a_segment_drawn_without_the_scans_correction_is_refused(app, logic, case):
    volume, segmentation = case.input, case.segmentation
    app.scene.RemoveNode(case.node)
    shear = np.zeros((2, 2, 2, 3))
    shear[..., 1] = np.array([-150, 210])[:, None, None]
    app.put_under(volume, grid_transform(shear, [-500] * 3, [1000] * 3))
    with pytest.raises(InputError, match="drawn without the scan's transform, Correction"):
        logic.estimate(segmentation)
