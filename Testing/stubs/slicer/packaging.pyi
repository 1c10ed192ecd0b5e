from pathlib import Path

from packaging.requirements import Requirement

def load_pyproject_dependencies(path: str | Path) -> list[Requirement]: ...
def pip_check(req: str | Requirement) -> bool: ...
def pip_ensure(
    requirements: list[Requirement],
    *,
    prompt_install: bool = ...,
    requester: str | None = ...,
    skip_in_testing: bool = ...,
) -> list[str] | None: ...
