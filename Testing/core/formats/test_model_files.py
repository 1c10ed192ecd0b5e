from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference_core import InputError, estimate, load_model, write_report
from inference_core.formats import model_files
from inference_core.formats.model_files import PRETRAINED, ModelFile, read_model_file, write_model_file


def test_arrays_of_any_layout_come_back_equal(tmp_path):
    arrays = {"transposed": np.arange(6.0).reshape(2, 3).T, "scalar": np.array(2.5)}
    write_model_file(ModelFile("test", {"a": [1]}, arrays), tmp_path / "model")
    model = read_model_file(tmp_path / "model", "test")
    assert model.metadata == {"a": [1]}
    np.testing.assert_equal(model.arrays, arrays)


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(model_files, "FORMAT_VERSION", model_files.FORMAT_VERSION + 1)
        load_model(None).save(tmp_path / "model")
    with pytest.raises(InputError, match="Upgrade"):
        load_model(tmp_path / "model")


def test_a_file_of_format_1_still_estimates_and_reports(mean_jaw, tmp_path):
    model = load_model(Path(__file__).parents[2] / "fixtures" / "model-format-1.safetensors")
    result = estimate(mean_jaw, model=model)
    assert (result.model, result.discriminant) == ("pointnet-1", None)
    assert result.p_female == pytest.approx(0.419, abs=0.005)  # as its own release gave
    write_report(result, tmp_path / "report.html")
    assert "35 of 37" in (tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="no discriminant"):
        estimate({"CDL": 120}, model=model)


def test_a_file_of_format_2_still_estimates_and_reports(mean_jaw, tmp_path):
    result = estimate(mean_jaw, model=Path(__file__).parents[2] / "fixtures" / "model-format-2.safetensors")
    assert result.p_female == pytest.approx(0.3351, abs=0.005)  # as its own release gave
    assert result.discriminant
    write_report(result, tmp_path / "report.html")
    assert "34 of 37" in (tmp_path / "report.html").read_text(encoding="utf-8")


@given(st.data())
@settings(max_examples=40)
def test_one_changed_byte_is_noticed(tmp_path_factory, data):
    content = bytearray((PRETRAINED / "pointnet.safetensors").read_bytes())
    header_end = int.from_bytes(content[:8], "little")
    place = data.draw(st.integers(0, header_end) | st.integers(len(content) // 2, len(content) - 1))
    content[place] ^= 1
    (file := tmp_path_factory.mktemp("changed") / "model").write_bytes(content)
    with pytest.raises(InputError):
        load_model(file)


def test_a_damaged_or_wrong_file_is_refused(tmp_path):
    (tmp_path / "cut").write_bytes((PRETRAINED / "pointnet.safetensors").read_bytes()[:-1000])
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "cut")
    with pytest.raises(InputError, match="holds a segmenter"):
        load_model(PRETRAINED / "outliner.safetensors")
