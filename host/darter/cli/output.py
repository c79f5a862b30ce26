"""What every command prints: a result on standard output, and progress on standard error."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Event, Timer
from typing import Any

import click
from rich import progress as bars
from rich.console import Console

from darter.progress import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

_QUIET_S = 2.0


def emit(as_json: bool, result: Mapping[str, Any], text: str) -> None:
    """Prints the result for programs, or the text for people."""
    click.echo(json.dumps(result, default=_plain, allow_nan=False) if as_json else text)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Bars on a terminal. Elsewhere, a line as each task starts, once the work has proved long:
    a quick refusal then stands alone on standard error."""
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    tasks: dict[str, bars.TaskID] = {}
    live = console.is_terminal
    long = Event()

    def begin_announcing() -> None:
        long.set()
        for task in list(tasks)[-1:]:
            click.echo(task, err=True)

    with bars.Progress(*columns, console=console, transient=True, disable=not live) as display:

        def show(task: str, done: int, total: int | None) -> None:
            if task not in tasks:
                tasks[task] = display.add_task(task, total=total)
                if long.is_set():
                    click.echo(task, err=True)
            display.update(tasks[task], completed=done, total=total)

        timer = Timer(_QUIET_S, begin_announcing)
        if not live:
            timer.start()
        try:
            yield show
        finally:
            timer.cancel()
