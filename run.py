"""Set up a virtual environment in this checkout on first use, then run in it.

python3 run.py demo       or any other `mandiblesex` arguments
python3 run.py test       the tests; further arguments go to pytest
python3 run.py lint       ruff, mypy and import-linter
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TEST_TORCH = "torch==2.13.0"
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports", "--no-cache"])
PYTEST = ["pytest", "--numprocesses=2", "--dist=loadfile"]
ONE_THREAD_EACH = dict.fromkeys(["OMP_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"], "1")
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # the tests start the command often


def set_up(name: str, requirements: list[str]) -> Path:
    """Returns the environment's folder of programs. Installs again when the requirements change."""
    folder = ROOT / name
    programs = folder / ("Scripts" if sys.platform == "win32" else "bin")
    stamp, wanted = (
        folder / "installed-from",
        repr(requirements).encode() + (ROOT / "pyproject.toml").read_bytes(),
    )
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print(f"Installing into {folder}. This takes some minutes, once.", file=sys.stderr)
        venv.create(folder, with_pip=True, symlinks=sys.platform != "win32")
        pip = [str(programs / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        if subprocess.call([*pip, *requirements], stdout=sys.stderr):
            sys.exit("The installation failed: see pip's message above.")
        stamp.write_bytes(wanted)
    return programs


def main(arguments: list[str]) -> int:
    if arguments[:1] not in (["test"], ["lint"]):
        return subprocess.call([set_up(".venv", ["-e", str(ROOT)]) / "mandiblesex", *arguments])
    programs = set_up(".venv-test", [TEST_TORCH, "-e", f"{ROOT}[dev]"])
    commands = LINTERS if arguments[0] == "lint" else [[*PYTEST, *arguments[1:]]]
    environment = ONE_THREAD_EACH | os.environ | KEEP_BYTECODE
    calls = ([str(programs / name), *options] for name, *options in commands)
    return max(abs(subprocess.call(call, cwd=ROOT, env=environment)) for call in calls)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
