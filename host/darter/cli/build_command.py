"""darter build"""

from pathlib import Path
from pkgutil import resolve_name

import click

from darter.build.boards import Library, load_target
from darter.cli.board_options import baud_option, board_option, toolchain_option
from darter.cli.options import FOLDER, tables_options
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.flight import limits
from darter.tables import Tables


@click.command("build")
@board_option
@click.option("--out", type=FOLDER, required=True, help="The folder for the firmware's files.")
@toolchain_option
@baud_option
@tables_options
@json_option
def command(
    board: str,
    out: Path,
    toolchain: str,
    baud: int | None,
    config: Config,
    tables: Tables,
    as_json: bool,
) -> None:
    """Make tables and firmware for a board."""
    from darter.build.firmware import build_firmware

    target = load_target(board)
    limits.check(config)
    if isinstance(target, Library):
        result = resolve_name(target.builder)(config, tables, out, toolchain)
        emit(as_json, result, "\n".join(f"{key}: {value}" for key, value in result.items()))
        return
    with progress_display() as progress:
        firmware = build_firmware(
            board, tables, config, toolchain=toolchain, baud=baud, progress=progress
        )
    files = firmware.save(out) | {"tables": out / f"{board}.tables"}
    tables.save(files["tables"])
    result = {
        "board": board,
        "brain": tables.brain,
        "hash": f"{tables.hash:08x}",
        "baud": firmware.image.label.baud,
        "flash_bytes": firmware.flash_bytes,
        "ram_bytes": firmware.ram_bytes,
        "stack_bytes": firmware.stack_bytes,
        "tables_bytes": len(tables.block),
    }
    text = (
        f"{tables.brain} for {board}, tables {tables.hash:08x}, {result['baud']} baud\n"
        f"Flash: {firmware.flash_bytes:,} of {target.flash.bytes:,} bytes "
        f"({len(tables.block):,} of tables)\n"
        f"RAM: {firmware.ram_bytes:,} of {target.ram.bytes:,} bytes "
        f"({firmware.stack_bytes:,} of stack)\n"
    )
    emit(as_json, result | files, text + "\n".join(map(str, files.values())))
