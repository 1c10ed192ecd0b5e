"""The packages that only some commands need."""

from importlib.util import find_spec

from inference_core.errors import InputError


def require_extra(extra: str, module: str) -> None:
    if find_spec(module) is None:
        raise InputError(f'This needs the {extra} extra. In the clone, run: pip install ".[{extra}]"')
