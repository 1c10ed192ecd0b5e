import hashlib
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
import trimesh
from matplotlib.figure import Figure

import inference_core
from inference_core.methods.model import SHIPPED_MODEL
from inference_core.report.drawing import Drawing
from inference_core.report.pictures import Pictures
from Testing.standins.dicom import write_series
from Testing.standins.dicom_variants import as_slices, load_slices, save


@pytest.fixture
def report_of(tmp_path):
    def report(estimate, **details):
        inference_core.write_report(estimate, tmp_path / "report.html", **details)
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        return page, " ".join(unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", page)).split())

    return report


def test_a_cts_report_is_whole_and_self_contained(head_estimate, report_of):
    page, text = report_of(head_estimate)
    assert [link[:15] for link in re.findall(r'(?:src|href)="([^"]*)"', page)] == ["data:image/jpeg"] * 2
    for expected in (
        "not validated for casework",
        f"{head_estimate.measurements['bigonial_breadth']:.1f} mm",
        "share their evidence",
        "adulthood is the analyst's finding",
        "37 men and 6 women",
        "of 37 (",
        "manual contours",
        hashlib.sha256(SHIPPED_MODEL.read_bytes()).hexdigest(),
        "Reviewer",
    ):
        assert expected in text
    assert "Set by the analyst" not in text


def test_it_identifies_the_file_without_naming_it_and_keeps_typed_text_as_text(mean_jaw, tmp_path, report_of):
    mean_jaw.export(file := tmp_path / "F_Surname_1961.stl")
    case = 'Jerković <script>alert("{{ 1 }}")</script>'
    page, text = report_of(inference_core.estimate(file), case=case, analyst="A & B")
    assert hashlib.sha256(file.read_bytes()).hexdigest() in text
    assert "Surname" not in page
    assert tmp_path.name not in page
    assert "<script" not in page
    assert f"Case {case} Analyst A & B" in text


def test_a_damaged_series_that_is_passed_over_names_no_file(head, tmp_path, report_of):
    (like,) = load_slices(write_series(tmp_path / "like", [0]))
    save(as_slices(head[:, :, :170:2], like), tmp_path / "ct" / "whole")
    finer = write_series(tmp_path / "ct" / "Surname", np.arange(0, 60.0), series=2)
    cut = min(finer.iterdir())
    cut.write_bytes(cut.read_bytes()[:-20])
    page, text = report_of(inference_core.estimate(tmp_path / "ct"))
    assert "Series 2 was passed over" in text
    assert "Surname" not in page


def test_it_says_what_the_analyst_changed_and_never_prints_certainty(report_of):
    typed = {"CDL": 103, "GOG": 83, "XRH": 46, "GNI": 25}
    _, text = report_of(
        inference_core.estimate(typed, prior_female=0.95, threshold=0.95, own_population=True)
    )
    assert "Set by the analyst prior of female 0.95; threshold 0.95; no allowance for population size" in text
    assert "probability of female is > 0.99" in text
    assert "43 to 1 for female: capped" in text
    assert "Not used Chin height" in text
    assert not re.search(r"\b[01]\.00\b", text)


def test_a_contradiction_is_reported_and_withholds_the_call(mean_jaw, report_of):
    model, large = inference_core.load_model(), mean_jaw.copy().apply_scale(1.12)
    assert inference_core.estimate(large).sex == "male"
    contrary = replace(model.discriminant, means=model.discriminant.means[::-1])
    result = inference_core.estimate(large, model=replace(model, discriminant=contrary))
    assert result.sex == "indeterminate"
    assert "The measurements contradict it" in report_of(result)[1]


def test_the_outline_is_drawn_on_the_bones_edge(head_estimate):
    """The synthetic jaw's edge is halfway between soft tissue and cortex."""
    for axes in Pictures(head_estimate).segmentation().axes:
        columns, rows = axes.collections[0].get_paths()[0].vertices.round().astype(int).T
        assert 300 < np.median(axes.images[0].get_array().data[rows, columns]) < 900


def test_a_drawing_shows_the_nearer_surface_at_its_true_size():
    near, far = (
        trimesh.creation.icosphere(3, radius).apply_translation([0, y, 0])
        for radius, y in ((10, -40), (20, 0))
    )
    colours = np.repeat([[1.0, 0, 0], [0, 0, 1]], len(near.vertices), 0)
    Drawing(near + far, (0, 0)).paint(axes := Figure().subplots(), np.array([30.0, 30]), colours)
    red, _, blue, _ = (np.asarray(axes.images[0].get_array()) > 0).sum((0, 1))
    assert np.array([red, red + blue]) * 0.3**2 == pytest.approx(np.pi * np.array([100, 400]), rel=0.02)
