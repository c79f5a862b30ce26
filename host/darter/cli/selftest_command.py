from dataclasses import asdict

import click

from darter.cli.hil_command import baud_option, load_option
from darter.cli.options import tables_options
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.errors import RunError
from darter.hil.selftest import selftest
from darter.hil.targets import open_target
from darter.tables import Tables

_MARKS = {True: "ok", False: "FAILED", None: "skipped"}


@click.command("selftest")
@click.option("--target", required=True, help="A serial port, a pyserial URL or emu:BOARD.")
@click.option(
    "--seconds",
    type=float,
    default=10,
    show_default=True,
    help="For each of the three longer checks.",
)
@baud_option
@load_option
@tables_options
@json_option
def command(
    config: Config,
    tables: Tables,
    target: str,
    seconds: float,
    baud: int,
    load_tables: bool,
    as_json: bool,
) -> None:
    """Check a connected board against the desktop. Give the configuration it was built with."""
    with (
        progress_display() as progress,
        open_target(
            target, tables, config, baud=baud, load=load_tables, progress=progress
        ) as board,
    ):
        checks = selftest(board, config, seconds, progress)
    failed = [check.name for check in checks if check.passed is False]
    result = {
        "passed": not failed,
        "checks": [check._asdict() for check in checks],
        "identity": asdict(board.identity) | {"shape": board.identity.shape._asdict()},
        "warnings": board.warnings,
    }
    lines = [f"{_MARKS[check.passed]:8}{check.name:12}{check.detail}" for check in checks]
    emit(as_json, result, "\n".join(lines + board.warnings))
    if failed:
        raise RunError(f"{target} failed: {', '.join(failed)}")
