import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from inference_core.formats.model_files import PRETRAINED

ROOT = Path(__file__).parent.parent


def listed_in_cmake(folder):
    return set(re.findall(r"^    (\S+)$", (folder / "CMakeLists.txt").read_text(), re.MULTILINE))


def on_disk(folder, *patterns):
    files = (file for pattern in patterns for file in folder.glob(pattern))
    return {file.relative_to(folder).as_posix() for file in files}


def test_cmake_lists_every_file():
    assert listed_in_cmake(ROOT / "MandibleSex") == on_disk(ROOT / "MandibleSex", "**/*.py")
    resources = ("inference_core/**/*.css", "Resources/Icons/*", "Resources/UI/*", "pyproject.toml")
    assert listed_in_cmake(ROOT) == on_disk(
        ROOT, "inference_core/**/*.py", "inference_core/**/*.html", "inference_core/pretrained/*", *resources
    )


@pytest.mark.parametrize("layout", ["source", "installed"])
def test_the_module_finds_its_files_and_imports_only_what_slicer_bundles(tmp_path, layout):
    installed = tmp_path / "Jerković" / "qt-scripted-modules"
    for folder in (ROOT, ROOT / "MandibleSex"):
        for name in listed_in_cmake(folder):
            (installed / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / name, installed / name)
    # Without site-packages, any other import fails.
    script = """
import importlib.abc, importlib.machinery, sys

class Bundled(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name, *_):
        if name.partition(".")[0] in ("slicer", "qt", "vtk", "numpy", "packaging"):
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
    def exec_module(self, module):
        module.__getattr__ = lambda name: type(name, (), {"__class_getitem__": lambda *_: object})
        module.array = list

sys.meta_path.append(Bundled())
sys.path[0] = sys.argv[1]
import MandibleSex, MandibleSexLib
assert (MandibleSexLib.RESOURCES / "UI" / "MandibleSex.ui").is_file()
print(ascii(str(MandibleSexLib.ROOT)))
"""
    root, module = (ROOT, ROOT / "MandibleSex") if layout == "source" else (installed, installed)
    output = subprocess.check_output([sys.executable, "-S", "-c", script, module], cwd=tmp_path, text=True)
    assert output.strip() == ascii(str(root.resolve()))
    environment = os.environ | {"PYTHONPATH": ""}
    command = [sys.executable, "-m", "inference_core", "check", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=root, env=environment))["problems"] == []


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    command = [sys.executable, "-m", "inference_core", "demo", "--json", "--out", "out"]
    output = subprocess.check_output(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    )
    assert json.loads(output)["status"] == "estimated"


def test_each_weight_file_is_under_5_mb():
    sizes = [file.stat().st_size for file in PRETRAINED.glob("*.safetensors")]
    assert len(sizes) == 6
    assert max(sizes) < 5_000_000
