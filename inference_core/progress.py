"""Progress reports, and the line that carries them from the command to Slicer."""

import re
from collections.abc import Callable, Iterator, Sequence

Progress = Callable[[str, float], None]
"""Called with the stage's name and the share of that stage that is done, from 0 to 1."""


def silent(stage: str, done: float) -> None:
    """Report nothing."""


def steps[Item](items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done / len(items))
        yield item


def within(part: str, progress: Progress) -> Progress:
    return lambda stage, done: progress(f"{part}: {stage}", done)


def format_line(stage: str, done: float) -> str:
    return f"progress: {int(done * 100)}% {stage}"


def parse_line(line: str) -> tuple[str, float] | None:
    match = re.fullmatch(r"progress: (\d+)% (.+)", line)
    return (match[2], int(match[1]) / 100) if match else None
