import os
import signal
import subprocess
import sys
import time

import pytest

from MandibleSexLib import ROOT
from MandibleSexLib.estimation import estimating
from MandibleSexLib.planning import plan
from MandibleSexLib.settings import Settings
from MandibleSexLib.worker import FOLDER_PREFIX, WorkerError, workspace


@pytest.fixture
def lifeline(tmp_path, launcher):
    """A pipe that stays open for as long as the interpreter behind the launcher lives."""
    os.mkfifo(pipe := tmp_path / "lifeline")
    launcher(f'(sleep 60; echo survived) > "{pipe}"')
    return pipe


@pytest.mark.parametrize(
    ("child", "cause"),
    [
        ("echo \"No module named 'torch'\" >&2; exit 1", "No module named 'torch'"),
        ("echo 'Error: The disk is full.' >&2; exit 2", "^The disk is full.$"),
        ("kill -9 $$", "lack of memory"),
        (
            f'"{sys.executable}" -c "raise OSError(\'DLL load failed:\\nc10.dll\')"',
            "^OSError: DLL load failed:\nc10.dll$",
        ),
        (f'"{sys.executable}" -c "print({{}}); 1 / 0"', "^ZeroDivisionError"),
    ],
)
def test_a_crash_gives_its_cause(app, logic, launcher, head_file, child, cause):
    launcher(child)
    with pytest.raises(WorkerError, match=cause):
        logic.estimate(app.load_volume([head_file], "Head"))


def test_stopping_ends_the_interpreter_behind_the_launcher(app, head_file, lifeline, temporary):
    steps = estimating(plan(app.load_volume([head_file], "Head"), Settings()))
    while next(steps)[0] != "Starting":
        pass
    assert len(list(temporary.glob("*/input.raw"))) == 1
    with lifeline.open() as reader:
        steps.close()
        assert reader.read() == ""
    assert list(temporary.iterdir()) == []


def test_a_crash_of_slicer_leaves_no_scan_and_no_process(lifeline, temporary):
    script = """
import time
from MandibleSexLib.worker import workspace
with workspace() as work:
    (work.folder / "input.raw").write_bytes(b"voxels")
    next(steps := work.command("estimate"))
    print(flush=True)
    time.sleep(60)
"""
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT / "MandibleSex", env=environment, stdout=subprocess.PIPE
    ) as slicer:
        slicer.stdout.readline()
        with lifeline.open() as reader:
            assert len(list(temporary.glob("*/input.raw"))) == 1
            slicer.send_signal(signal.SIGKILL)
            assert reader.read() == ""
    for _ in range(600):
        if not any(temporary.iterdir()):
            break
        time.sleep(0.05)
    assert list(temporary.iterdir()) == []


def test_what_a_power_cut_left_goes_at_the_next_run(launcher, temporary):
    for name, age in ((f"{FOLDER_PREFIX}old", 10**6), (f"{FOLDER_PREFIX}in use", 60), ("another's", 10**6)):
        (temporary / name).mkdir()
        (temporary / name / "input.raw").touch()
        for path in (temporary / name / "input.raw", temporary / name):
            os.utime(path, (time.time() - age,) * 2)
    with workspace():
        pass
    assert {folder.name for folder in temporary.iterdir()} == {f"{FOLDER_PREFIX}in use", "another's"}
