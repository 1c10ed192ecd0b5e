import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
import torch

import inference_core
from inference_core import InputError
from inference_core.segmentation import auto3dseg_store as store
from inference_core.segmentation.auto3dseg import load_auto3dseg, parse_labels
from Testing.benchmarks.segmentation.scoring import dice
from Testing.standins.auto3dseg import LABELS_CSV, MANDIBLE, SKULL, write_model_folder


@pytest.fixture(scope="module")
def archive(auto3dseg_folder, tmp_path_factory):
    return Path(shutil.make_archive(tmp_path_factory.mktemp("served") / "model", "zip", auto3dseg_folder))


@pytest.fixture
def url(archive, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=archive.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{archive.name}"
        server.shutdown()


def test_the_mandible_is_found_by_code_then_by_name():
    names, mandible = parse_labels(LABELS_CSV)
    assert (mandible, len(names), names[9]) == (MANDIBLE, 9, "rachis")
    assert parse_labels("LabelValue,Name\n1,skull\n\n2, MANDIBLE\n")[1] == 2
    with pytest.raises(InputError, match="no mandible"):
        parse_labels("LabelValue,Name\n1,liver\n")


def test_a_folder_a_zip_and_the_extensions_folder_load_alike(auto3dseg_folder, archive, home):
    with pytest.raises(InputError, match="--download"):
        load_auto3dseg()
    shutil.copytree(auto3dseg_folder, home / ".MONAIAuto3DSeg" / "models" / "whole-head-05mm-v1.0.1")
    (name,) = {load_auto3dseg(source).name for source in (auto3dseg_folder, archive, None)}
    assert name.startswith("auto3dseg sha256:")  # not passed off as the published model


def test_a_checkpoint_cannot_name_code_to_run(tmp_path):
    write_model_folder(tmp_path / "a", network={"_target_": "os.getcwd"})
    with pytest.raises(InputError, match="only SegResNetDS"):
        load_auto3dseg(tmp_path / "a")
    torch.save({"config": Path()}, next(tmp_path.rglob("model.pt")))
    with pytest.raises(InputError, match="not an Auto3DSeg model"):
        load_auto3dseg(tmp_path / "a")


def test_the_download_reports_progress_and_happens_once(url, archive, home):
    shares, checksum = [], hashlib.sha256(archive.read_bytes()).hexdigest()
    store.model_folder().mkdir(parents=True)
    (store.model_folder() / "left by a failed download").touch()
    store.download_auto3dseg(lambda _, done: shares.append(done), url, checksum)
    assert shares[0] < shares[-1] == 1
    assert load_auto3dseg().mandible_label == MANDIBLE
    assert list(store.model_folder().parent.iterdir()) == [store.model_folder()]
    assert store.download_auto3dseg(url=f"{url}.absent") == store.model_folder()


@pytest.mark.parametrize(("suffix", "cause"), [("", "SHA256"), (".absent", "404")])
def test_a_failed_download_leaves_nothing(url, home, suffix, cause):
    with pytest.raises(InputError, match=cause):
        store.download_auto3dseg(url=url + suffix)
    assert list(store.model_folder().parent.iterdir()) == []


def test_jaw_windows_agree_with_the_whole_head_and_are_fewer(head, tmp_path):
    weights = write_model_folder(tmp_path, background=SKULL)
    masks, windows = [], []
    for whole_head in (False, True):
        stages = []
        masks.append(
            inference_core.segment(
                head,
                segmenter="auto3dseg",
                weights=weights,
                whole_head=whole_head,
                progress=lambda stage, _, stages=stages: stages.append(stage),
            )
        )
        windows.append(stages.count("Segmenting with Auto3DSeg") - 1)
    jaw, everything = masks
    assert np.unique(sitk.GetArrayViewFromImage(jaw)).tolist() == [0, 1]
    assert np.unique(sitk.GetArrayViewFromImage(everything)).tolist() == [0, SKULL, MANDIBLE]
    assert everything[everything.TransformPhysicalPointToIndex((0, 48, 163))] == SKULL  # the top of the vault
    assert everything.GetMetaData("Segment8_Name") == "rachis"
    assert dice(jaw, everything == MANDIBLE) > 0.97
    assert windows[0] <= 12 <= windows[1] / 2


def test_a_real_ct_through_the_auto3dseg_path(data, auto3dseg_folder, dicom_estimate):
    estimate = inference_core.estimate(
        data / "ct" / "head-neck-dicom", segmenter="auto3dseg", weights=auto3dseg_folder
    )
    assert estimate.segmenter.startswith("auto3dseg")
    assert dice(estimate.mask, dicom_estimate.mask) > 0.8


@pytest.mark.skipif(not store.is_installed(), reason="needs the real Auto3DSeg weights")
def test_the_real_weights_find_the_same_jaw(data, dicom_estimate):
    estimate = inference_core.estimate(data / "ct" / "head-neck-dicom", segmenter="auto3dseg")
    assert estimate.segmenter == "auto3dseg whole-head-05mm-v1.0.1"
    assert dice(estimate.mask, dicom_estimate.mask) > 0.75
    breadth = dicom_estimate.measurements["bicondylar_breadth"]
    assert estimate.measurements["bicondylar_breadth"] == pytest.approx(breadth, abs=4)
