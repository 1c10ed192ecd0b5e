"""The choices that are kept from case to case, in Slicer's own settings.

The prior, the threshold and the population are not among them: they are findings about one case.
"""

import qt

from MandibleSexLib.settings import Settings

_DEFAULTS = {"segmenter": "auto3dseg", "weights": "", "model": "", "analyst": ""}


def recall(name: str) -> str:
    return str(qt.QSettings().value(f"MandibleSex/{name}", _DEFAULTS[name]))


def remember(**choices: str) -> None:
    for name, choice in choices.items():
        if name in _DEFAULTS:
            qt.QSettings().setValue(f"MandibleSex/{name}", choice)


def new_settings() -> Settings:
    return Settings(segmenter=recall("segmenter"), weights=recall("weights"), model=recall("model"))
