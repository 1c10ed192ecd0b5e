import numpy as np
import pytest

from inference_core import InputError, load_model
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
        newer.setattr(model_files, "FORMAT_VERSION", 2)
        load_model(None).save(tmp_path / "model")
    with pytest.raises(InputError, match="Upgrade"):
        load_model(tmp_path / "model")


def test_a_damaged_or_wrong_file_is_refused(tmp_path):
    (tmp_path / "cut").write_bytes((PRETRAINED / "pointnet.safetensors").read_bytes()[:-1000])
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "cut")
    with pytest.raises(InputError, match="holds a segmenter"):
        load_model(PRETRAINED / "outliner.safetensors")
