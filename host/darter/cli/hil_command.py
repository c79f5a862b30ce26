import sys
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

import click

from darter.cli.options import FOLDER, seed_option, tables_options
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.errors import RunError
from darter.hil.live import live_view
from darter.hil.log import Log
from darter.hil.log_writer import check_unused
from darter.hil.ports import DEFAULT_BAUD
from darter.hil.session import run_session
from darter.hil.sources import is_log, open_source
from darter.hil.targets import open_target
from darter.progress import silent
from darter.tables import Tables

SIM_FRAMES = 2000
INTERRUPTED = 130

baud_option = click.option(
    "--baud", type=click.IntRange(9600, 12_000_000), default=DEFAULT_BAUD, show_default=True
)
load_option = click.option(
    "--load-tables", is_flag=True, help="Send the tables to a board that has others."
)


@click.command("hil")
@click.option(
    "--target",
    default="desktop",
    show_default=True,
    help="desktop, emu:BOARD, a serial port or a pyserial URL.",
)
@click.option(
    "--source",
    default="sim",
    show_default=True,
    help="sim, camera:N, a video, a folder of images, a .npy stack or an earlier log.",
)
@click.option("--log", type=FOLDER, help="A folder for the log, which is never overwritten.")
@click.option(
    "--frames",
    type=click.IntRange(min=1),
    help=f"Stop after this many.  [default: all; {SIM_FRAMES} of sim]",
)
@click.option("--realtime", is_flag=True, help="Send each frame at its time, not in lock-step.")
@click.option("--fps", type=float, help="The rate a file was filmed at.")
@click.option("--bits", type=click.IntRange(1, 16), help="The bits in use in 16-bit images.")
@baud_option
@load_option
@click.option("--view/--no-view", default=None, help="The live view.  [default: on a terminal]")
@seed_option
@tables_options
@json_option
def command(
    config: Config,
    tables: Tables,
    target: str,
    source: str,
    log: Path | None,
    frames: int | None,
    realtime: bool,
    fps: float | None,
    bits: int | None,
    baud: int,
    load_tables: bool,
    view: bool | None,
    seed: int,
    as_json: bool,
) -> None:
    """Feed frames to a target, check it against the desktop, and log its commands."""
    if log:
        check_unused(log)
    given = click.get_current_context().params
    if is_log(source) and not any(given[n] for n in ("config_file", "preset", "settings", "model")):
        earlier = Log(source)
        tables, config = earlier.tables, earlier.config or config
    view = sys.stderr.isatty() if view is None else view
    with ExitStack() as stack:
        inputs = stack.enter_context(
            open_source(source, tables, config, seed=seed, fps=fps, bits=bits)
        )
        with progress_display() as progress:
            board = stack.enter_context(
                open_target(target, tables, config, baud=baud, load=load_tables, progress=progress)
            )
        _warn(board.warnings + inputs.warnings)
        warned = len(board.warnings + inputs.warnings)
        result = run_session(
            board,
            inputs,
            log,
            config,
            frames=frames or (SIM_FRAMES if source == "sim" else None),
            realtime=realtime,
            progress=silent if view else stack.enter_context(progress_display()),
            watcher=live_view if view else nullcontext,
            about={"source": source, "seed": seed},
        )
    _warn(result["warnings"][warned:])
    result |= {"target": target, "source": source, "log": log}
    emit(as_json, result, _describe(result))
    if result["mismatches"]:
        raise RunError(
            f"{target} first differed from the desktop on frame {result['first_mismatch']}"
        )
    if result["interrupted"] and not inputs.endless:  # it is how a camera's run is meant to end
        raise SystemExit(INTERRUPTED)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        click.echo(f"darter: {warning}", err=True)


def _describe(result: dict[str, Any]) -> str:
    lines = [
        "{frames:,} frames on {target} at {fps:,.0f} frames/s: {dropped:,} dropped, {late:,} late, "
        "{mismatches:,} different from the desktop".format(**result)
    ]
    if result["frames"]:
        lines.append(
            "Latency: median {median} ms, 99% within {p99} ms".format(**result["latency_ms"])
        )
    if result["changed"] is not None:
        lines.append(f"{result['changed']:,} outputs differ from those in {result['source']}")
    if result["reboots"]:
        lines.append(f"The board restarted {result['reboots']} times, losing the brain's state")
    for side, counters in result["faults"].items():
        if faults := [f"{n} {name.replace('_', ' ')}" for name, n in counters.items() if n]:
            lines.append(f"Link faults seen by the {side}: {', '.join(faults)}")
    if result["log"]:
        lines.append(f"Logged in {result['log']}")
    return "\n".join(lines)
