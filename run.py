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
PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
PYTHON, SLICERS_PYTHON = (ROOT / ".python-version").read_text().strip(), "3.12"
FOR_TESTS = ["torch==2.13.0", "-e", f"{ROOT}[dev]"]
MODULE_TESTS = "Testing/slicer_module"
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports", "--no-cache"])
PYTEST = ["pytest", "--numprocesses=2", "--dist=loadfile"]
NONE_CHOSEN = 5  # pytest's status when `-k` or `-m` leaves no test
ONE_THREAD_EACH = dict.fromkeys(["OMP_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"], "1")
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # the tests start the command often


def install(*command: str | Path) -> None:
    if subprocess.call([*command, "--quiet"], stdout=sys.stderr):
        sys.exit("The installation failed: see the message above.")


def uv(*arguments: str | Path) -> None:
    """It finds or fetches each Python, and stores torch's gigabytes once for all environments."""
    programs = ROOT / ".venv-uv" / PROGRAMS
    if not any(programs.glob("uv*")):
        venv.create(programs.parent, with_pip=True, symlinks=sys.platform != "win32")
        install(programs / "python", "-m", "pip", "install", "--disable-pip-version-check", "uv")
    install(programs / "uv", *arguments)


def set_up(name: str, python: str, requirements: list[str]) -> Path:
    """Returns the environment's folder of programs. Installs again when the requirements change."""
    folder = ROOT / name
    stamp = folder / "installed-from"
    wanted = repr([python, requirements]).encode() + (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print(f"Installing into {folder}. This takes some minutes, once.", file=sys.stderr)
        uv("venv", "--clear", "--seed", "--python", python, folder)
        uv("pip", "install", "--python", folder, *requirements)
        stamp.write_bytes(wanted)
    return folder / PROGRAMS


def check(programs: Path, name: str, *options: str) -> int:
    environment = ONE_THREAD_EACH | os.environ | KEEP_BYTECODE
    return abs(subprocess.call([programs / name, *options], cwd=ROOT, env=environment))


def test(options: list[str], of_module: bool) -> int:
    if of_module:
        return check(set_up(".venv-slicer", SLICERS_PYTHON, FOR_TESTS), *PYTEST, *options)
    return check(set_up(".venv-test", PYTHON, FOR_TESTS), *PYTEST, f"--ignore={MODULE_TESTS}", *options)


def main(arguments: list[str]) -> int:
    match arguments:
        case ["lint"]:
            return max(check(set_up(".venv-test", PYTHON, FOR_TESTS), *linter) for linter in LINTERS)
        case ["test", *options] if any(option.startswith("Testing") for option in options):
            return test(options, any(option.startswith(MODULE_TESTS) for option in options))
        case ["test", *options]:
            statuses = {test(options, of_module=False), test([MODULE_TESTS, *options], of_module=True)}
            return min(statuses) if NONE_CHOSEN in statuses else max(statuses)
    return subprocess.call([set_up(".venv", PYTHON, ["-e", str(ROOT)]) / "mandiblesex", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
