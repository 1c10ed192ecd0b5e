"""Results on standard output, progress on standard error."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import typer
from rich import progress as bars
from rich.console import Console
from rich.markup import escape
from rich.table import Column, Table
from rich.text import Text

from inference_core.errors import InputError
from inference_core.progress import Progress, format_line
from inference_core.report.presentation import Rows, describe, describe_briefly

REFUSED, WRONG_USAGE = 1, 2


@contextmanager
def show_progress() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line for each change."""
    if sys.stderr.isatty():
        console = Console(stderr=True, soft_wrap=True)
        with bars.Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task("Starting", total=1)
            yield lambda stage, done: bar.update(task, description=escape(stage), completed=done)
        return
    last_line = ""

    def print_line(stage: str, done: float) -> None:
        nonlocal last_line
        if (line := format_line(stage, done)) != last_line:
            print(last_line := line, file=sys.stderr, flush=True)

    yield print_line


def show_record(record: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(record), flush=True)
        return
    saved = [("Saved in", record["folder"])] if "folder" in record else []
    show_rows([("Input", record["input"]), *describe(record), *saved])


def show_line(record: Mapping[str, Any]) -> None:
    print(_printable(f"{record['input']}: {describe_briefly(record)}"), flush=True)


def _printable(text: str) -> str:
    """A file's name may hold bytes, or letters, that the terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def show_rows(rows: Rows) -> None:
    table = Table(Column(no_wrap=True, style="bold"), Column(overflow="fold"), box=None, show_header=False)
    for label, text in rows:
        table.add_row(label, Text(_printable(text)))
    Console().print(table, "")


@contextmanager
def exit_on_error(code: int) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(code) from error
