import os
from pathlib import Path

import pytest
import SimpleITK as sitk
from hypothesis import settings

import inference_core
from inference_core.anatomy.phantom import mean_jaw_in_head, synthetic_head
from inference_core.anatomy.preparation import remains_from_mesh
from Testing.standins.auto3dseg import write_model_folder

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=5, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if "MANDIBLESEX_DATA" not in os.environ:
        pytest.skip("needs the reference data: set MANDIBLESEX_DATA")
    return Path(os.environ["MANDIBLESEX_DATA"])


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, so that no test finds or changes the user's Auto3DSeg models."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    return folder


@pytest.fixture(scope="session")
def mean_jaw():
    return mean_jaw_in_head()


@pytest.fixture(scope="session")
def jaw(mean_jaw):
    return remains_from_mesh(mean_jaw, None).whole_jaw


@pytest.fixture(scope="session")
def mesh_estimate(mean_jaw):
    return inference_core.estimate(mean_jaw)


@pytest.fixture(scope="session")
def head():
    return synthetic_head()


@pytest.fixture(scope="session")
def head_file(head, tmp_path_factory):
    path = tmp_path_factory.mktemp("Jerković slučaj") / "head 1.nrrd"
    sitk.WriteImage(head, path)
    return path


@pytest.fixture(scope="session")
def head_estimate(head):
    return inference_core.estimate(head)


@pytest.fixture(scope="session")
def dicom_estimate(data):
    return inference_core.estimate(data / "ct" / "head-neck-dicom")


@pytest.fixture(scope="session")
def auto3dseg_folder(tmp_path_factory):
    return write_model_folder(tmp_path_factory.mktemp("auto3dseg"))
