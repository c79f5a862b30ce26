"""darter flash"""

from pathlib import Path

import click

from darter.build.boards import load_board
from darter.cli.board_options import baud_option, board_option, toolchain_option
from darter.cli.options import FILE, tables_options
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.errors import InputError
from darter.flight import limits
from darter.tables import Tables

_BUILD_OPTIONS = ("config_file", "preset", "settings", "model", "baud", "toolchain")


@click.command("flash")
@click.argument("image_file", metavar="[IMAGE]", type=FILE, required=False)
@board_option
@click.option("--via", type=click.Choice(["serial", "probe", "dfu", "uf2"]), help="The route.")
@click.option("--port", help="The board's serial port, for the handshake and the serial route.")
@click.option("--probe", help="Part of a probe's ID, if there are several.")
@click.option("--drive", help="The folder of a UF2 drive, if it is not found.")
@click.option("--overwrite", is_flag=True, help="Replace firmware that is not darter's.")
@click.option("--dry-run", is_flag=True, help="Check the image and show the plan, but no more.")
@toolchain_option
@baud_option
@tables_options
@json_option
def command(
    image_file: Path | None,
    board: str,
    via: str | None,
    overwrite: bool,
    dry_run: bool,
    toolchain: str,
    baud: int | None,
    config: Config,
    tables: Tables,
    as_json: bool,
    **where: str | None,
) -> None:
    """Write firmware to a board and verify it. Without an IMAGE, build one first."""
    from darter.build import flash, formats
    from darter.build.firmware import build_firmware

    target, place = load_board(board), flash.Place(**where)
    route = flash.choose_route(target, via, place)
    with progress_display() as progress:
        if image_file:
            _refuse_build_options()
            image = formats.read_image(image_file, target)
        else:
            limits.check(config)
            image = build_firmware(
                board, tables, config, toolchain=toolchain, baud=baud, progress=progress
            ).image
        steps = flash.plan(target, image, route, place)
        result = {
            "board": board,
            "route": route,
            "bytes": len(image.data),
            "hash": f"{image.label.tables_hash:08x}",
            "plan": steps,
            "written": not dry_run,
        }
        if dry_run:
            lines = [*(f"{number}. {step}" for number, step in enumerate(steps, 1))]
            lines.append("This was a dry run: no board was touched.")
        else:
            done = flash.flash(target, image, route, place, overwrite=overwrite, progress=progress)
            result |= done._asdict()
            lines = [
                f"Wrote {len(image.data):,} bytes to {board}, over {done.replaced}.",
                "Every byte reads back." if done.verified else "This route cannot read them back.",
                f"The board answers on {place.port} with tables {result['hash']}."
                if done.confirmed
                else "It is not confirmed to run: give --port, or use `darter selftest`.",
            ]
    emit(as_json, result, "\n".join(lines))


def _refuse_build_options() -> None:
    context = click.get_current_context()
    for option in context.command.params:
        given = context.get_parameter_source(option.name or "")
        if option.name in _BUILD_OPTIONS and given is click.core.ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[0]} is for a build, and an IMAGE is built already")
