import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from inference_core.formats.model_files import PRETRAINED

ROOT = Path(__file__).parent.parent


def listed_in_cmake(folder):
    return set(re.findall(r"^    (\S+)$", (folder / "CMakeLists.txt").read_text(), re.MULTILINE))


def on_disk(folder, *patterns):
    files = (file for pattern in patterns for file in folder.glob(pattern))
    return {file.relative_to(folder).as_posix() for file in files}


def test_cmake_lists_every_file():
    assert listed_in_cmake(ROOT / "MandibleSex") == on_disk(ROOT / "MandibleSex", "**/*.py")
    resources = ("Resources/Icons/*", "Resources/UI/*", "pyproject.toml")
    assert listed_in_cmake(ROOT) == on_disk(
        ROOT, "inference_core/**/*.py", "inference_core/**/*.html", "inference_core/pretrained/*", *resources
    )


def test_the_installed_extension_finds_its_own_files_and_loads_nothing_heavy(tmp_path):
    for folder in (ROOT, ROOT / "MandibleSex"):
        for name in listed_in_cmake(folder):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / name, tmp_path / name)
    # Without site-packages, any import beyond the standard library fails.
    script = """
import MandibleSexLib.worker, inference_core.report.presentation, inference_core.segmentation.auto3dseg_store
print(MandibleSexLib.ROOT)
"""
    output = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=tmp_path, text=True)
    assert Path(output.strip()) == tmp_path.resolve()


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
    assert len(sizes) == 5
    assert max(sizes) < 5_000_000
