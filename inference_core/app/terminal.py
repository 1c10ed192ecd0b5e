"""Results on standard output, progress on standard error."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich import progress as bars
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from inference_core.progress import Progress, format_line
from inference_core.report.presentation import describe


@contextmanager
def show_progress(prefix: str = "") -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line for each change."""
    if sys.stderr.isatty():
        with bars.Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Starting", total=1)
            yield lambda stage, done: bar.update(task, description=prefix + stage, completed=done)
        return
    last_line = ""

    def print_line(stage: str, done: float) -> None:
        nonlocal last_line
        if (line := format_line(prefix + stage, done)) != last_line:
            print(last_line := line, file=sys.stderr, flush=True)

    yield print_line


def show_record(record: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(record), flush=True)
        return
    table = Table(Column(no_wrap=True, style="bold"), Column(overflow="fold"), box=None, show_header=False)
    saved = [("Saved in", record["folder"])] if "folder" in record else []
    for label, text in [("Input", record["input"]), *describe(record), *saved]:
        table.add_row(label, Text(text))
    Console().print(table, "")
