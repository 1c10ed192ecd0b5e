import csv
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
import SimpleITK as sitk
import trimesh
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

import inference_core
from inference_core.app.cli import app
from inference_core.app.web.guard import MAX_UPLOAD_BYTES
from inference_core.app.web.storage import Storage
from inference_core.formats.masks import name_labels
from inference_core.report.presentation import describe, describe_measurements
from inference_core.report.web_views import painted_jaw
from Testing.standins.commands import started, wait_until
from Testing.standins.dicom import write_series
from Testing.standins.dicom_variants import as_slices, load_slices, save
from Testing.standins.skulls import skull, write_landmarks

PATIENCE_MS = 90_000


@dataclass(frozen=True)
class Server:
    process: psutil.Popen
    address: str
    temporary: Path

    def stored(self):
        return sorted(
            file.name for file in self.temporary.glob("*/**/*") if file.is_file() and file.stat().st_size
        )

    def upload(self, content=b"scan"):
        return httpx.post(f"{self.address}/gradio_api/upload", files={"files": ("a.stl", content)}).json()[0]


@contextmanager
def serving(temporary):
    # As another Gradio app may have left them.
    left = {"GRADIO_ANALYTICS_ENABLED": "True", "GRADIO_ALLOWED_PATHS": str(temporary.parent)}
    options = {"env": os.environ | left | {"TMPDIR": str(temporary)}, "stdout": subprocess.PIPE}
    with started("Testing.standins.offline", "serve", "--port", 0, **options) as process:
        yield Server(process, re.search(r"http\S+", process.stdout.readline())[0], temporary)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("Jerković")) as server:
        yield server
        assert server.process.poll() is None
        server.upload()
        server.process.send_signal(signal.SIGINT)
        server.process.wait(20)
        assert not list(server.temporary.glob("mandiblesex*"))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")) and "CI" not in os.environ:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])


@pytest.fixture
def page(browser, server):
    """The test fails if the page asks for another address, breaks its own policy, or leaves a file."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 960}), []
    page.set_default_timeout(PATIENCE_MS)
    elsewhere = re.compile(rf"^(?!{server.address}/)https?:")
    page.route(elsewhere, lambda route: (faults.append(route.request.url), route.abort()))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.goto(server.address)
    yield page
    page.close()
    assert faults == []
    wait_until(lambda: "report.html" not in server.stored())


def drop(page, file):
    """Returns the result's text."""
    page.locator("input[type=file]").first.set_input_files(file)
    page.locator("#verdict").get_by_text(file.name, exact=True).wait_for()
    page.get_by_text("Drop File Here").wait_for()
    return page.locator("#verdict").inner_text()


def downloaded(page, text):
    with page.expect_download() as download:
        page.get_by_text(text).click()
    return download.value.path().read_text("utf-8-sig")


def saliency_pixels(page):
    red, _, blue = np.moveaxis(np.array(Image.open(BytesIO(page.locator("#jaw").screenshot())), int), 2, 0)[
        :3
    ]
    return red - blue > 100


def test_a_zipped_ct_gives_the_result_a_jaw_that_turns_and_the_report(
    page, server, head, head_estimate, tmp_path
):
    (like,) = load_slices(write_series(tmp_path / "like", [0]))
    save(as_slices(head, like), tmp_path / "ct")
    scan = Path(shutil.make_archive(tmp_path / "synthetic head", "zip", tmp_path / "ct"))
    page.get_by_text("Settings").click()
    page.get_by_label("Case", exact=True).fill("<b>Slučaj</b> 7")
    page.get_by_text("Settings").click()

    verdict, record = drop(page, scan), head_estimate.record("")

    assert dict(describe(record))["Estimate"] in verdict
    assert float(re.search(r"P\(female\)\s+([\d.]+)", verdict)[1]) == pytest.approx(
        record["p_female"], abs=0.015
    )
    expect(page.locator("#measurements th")).to_have_text([name for name, _ in describe_measurements(record)])
    assert server.stored() == ["mandible.glb", "report.html", "results.csv"]
    wait_until(lambda: saliency_pixels(page).sum() > 300)
    page.screenshot(path=tmp_path / "web.png")
    before, box = saliency_pixels(page), page.locator("#jaw canvas").bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 200)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 200, steps=3)
    page.mouse.up()
    wait_until(lambda: (saliency_pixels(page) & ~before).sum() > before.sum() / 3)
    assert "&lt;b&gt;Slučaj&lt;/b&gt; 7" in downloaded(page, "Download the report")
    expect(page.get_by_label("Case", exact=True)).to_have_value("")


def test_a_refusal_replaces_the_last_result_and_a_setting_mends_it(
    page, server, mean_jaw, head_estimate, tmp_path
):
    mean_jaw.export(mesh := tmp_path / "čeljust 1.STL", "stl")
    assert "P(female)" in drop(page, mesh)
    labels, markup = head_estimate.mask * 2, "<img src=x onerror=alert(1)> ${7*7} {{value}}"
    labels[0, 0, 0] = 1
    name_labels(labels, {1: markup, 2: "Kost"})
    sitk.WriteImage(labels, mask := tmp_path / "two.seg.nrrd", useCompression=True)

    assert f"1 ({markup}), 2 (Kost). Say which is the mandible with Settings > Label" in drop(page, mask)
    expect(page.get_by_text("Download the report")).to_be_hidden()
    expect(page.locator("#measurements th, #jaw canvas")).to_have_count(0)
    assert server.stored() == []

    page.get_by_text("Settings", exact=True).click()
    page.get_by_role("textbox", name="Label").fill("kost")
    assert f"{head_estimate.p_female:.2f} (95%" in drop(page, mask.rename(tmp_path / "again.nrrd"))


def test_the_cranial_form_names_a_slip_and_gives_a_sheet(page, tmp_path):
    page.get_by_role("tab", name="Cranium").click()
    for code, text in {"GOL": "17,6", "ZYB": "121,5", "BBH": "129"}.items():
        page.get_by_label(f"({code})").fill(text)
    page.get_by_text("Estimate from the cranium").click()
    expect(page.locator("#verdict")).to_contain_text("(GOL) is given as '17,6'", timeout=PATIENCE_MS)
    page.get_by_label("(GOL)").fill("176")
    page.get_by_text("Estimate from the cranium").click()

    (row,) = csv.DictReader(downloaded(page, "Download the sheet").splitlines())

    page.screenshot(path=tmp_path / "form.png", full_page=True)
    assert float(row["p_female"]) == round(
        inference_core.estimate({"GOL": 176, "ZYB": 121.5, "BBH": 129}).p_female, 4
    )
    assert "from the cranium" in downloaded(page, "Download the report")
    page.get_by_label("(GOL)").fill("190")
    expect(page.locator("#verdict")).not_to_contain_text("P(female)")
    expect(page.get_by_text("Download the report")).to_be_hidden()


def test_landmarks_and_the_blank_sheet_filled_in_can_be_dropped(page, tmp_path):
    expected = inference_core.estimate(skull())
    assert f"{expected.p_female:.2f} (95%" in drop(page, write_landmarks(skull(), tmp_path, ".nts"))
    values = ",".join(map(str, expected.measurements.values()))
    (sheet := tmp_path / "site.csv").write_text(f"{downloaded(page, 'cranium.csv')}<i>1,{values}\n2,18.1\n")

    assert "2 specimens" in drop(page, sheet)

    page.screenshot(path=tmp_path / "sheet.png")
    expect(page.locator("#measurements th")).to_have_text(["row 2: <i>1", "row 3: 2"])
    first, second = csv.DictReader(downloaded(page, "Download the sheet").splitlines())
    assert (float(first["p_female"]), second["status"]) == (round(expected.p_female, 4), "refused")


def test_a_header_cannot_make_the_server_read_another_file(page, head_estimate, tmp_path):
    sitk.WriteImage(head_estimate.mask, header := tmp_path / "private.nhdr")
    (sent := tmp_path / "a.nrrd").write_text(
        header.read_text().replace("private.raw", f"{tmp_path}/private.raw")
    )
    assert "only a header" in drop(page, sent)


def test_it_listens_on_loopback_alone_and_only_to_its_own_page(server):
    listening = [each.laddr.ip for each in server.process.net_connections() if each.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    for headers in ({"Host": "other.example"}, {"Origin": "http://other.example"}):
        assert httpx.get(f"{server.address}/config", headers=headers).status_code == 403
    assert httpx.get(f"{server.address}/config").status_code == 200


def test_it_serves_no_other_file_and_fetches_nothing(server, tmp_path):
    (private := tmp_path / "private.stl").write_text("private")
    upload = Path(server.upload())
    results = upload.parents[2] / "results"
    with socket.create_server(("127.0.0.1", 0)) as mock:
        elsewhere = f"http://127.0.0.1:{mock.getsockname()[1]}/a.stl"
        for path in (private, upload, results / "x" / os.path.relpath(private, results / "x"), elsewhere):
            for route in ("gradio_api/file=", "gradio_api/proxy=", "static/", "assets/"):
                assert httpx.get(f"{server.address}/{route}{path}".replace("..", "%2e%2e")).is_client_error
        for path in (str(private), elsewhere):
            message = {"data": [{"path": path, "meta": {"_type": "gradio.FileData"}}], "fn_index": 1}
            assert httpx.post(f"{server.address}/gradio_api/queue/join", json=message).status_code == 403
    assert private.exists()
    upload.unlink()


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", httpx.URL(server.address).port)) as connection:
        lines = [
            "POST /gradio_api/upload HTTP/1.1",
            "Host: localhost",
            f"Content-Length: {2 * MAX_UPLOAD_BYTES}",
        ]
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_killed_server_leaves_no_upload(tmp_path):
    with serving(tmp_path) as server:
        server.upload()
        assert server.stored() == ["a.stl"]
        server.process.kill()
        wait_until(lambda: not list(tmp_path.glob("mandiblesex*")), 10)


def test_an_upload_that_no_page_claims_is_deleted(tmp_path):
    storage = Storage(tmp_path)
    broken_off, fresh = storage.uploads / "tmp1", storage.uploads / "tmp2"
    for file in (broken_off, fresh):
        file.write_text("scan")
    os.utime(broken_off, (0, 0))
    storage.sweep()
    assert list(storage.uploads.iterdir()) == [fresh]


def test_a_port_in_use_and_a_missing_extra_are_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = ["serve", "--port", str(taken.getsockname()[1])]
        assert "Choose another with --port" in CliRunner().invoke(app, arguments).stderr
        monkeypatch.setattr("inference_core.app.extras.find_spec", lambda _: None)
        assert 'pip install ".[web]"' in CliRunner().invoke(app, arguments).stderr


def test_the_3d_jaw_is_upright_unmirrored_and_darkest_where_saliency_peaks(mesh_estimate):
    (jaw,) = trimesh.load_scene(BytesIO(painted_jaw(mesh_estimate)), "glb", process=False).geometry.values()
    left, back, up = mesh_estimate.aligned.vertices.T
    assert np.diag(np.corrcoef(jaw.vertices.T, [left, up, -back]), 3) == pytest.approx(1)
    assert jaw.visual.vertex_attributes["color"][mesh_estimate.saliency.argmax(), 1] == 0
