"""Options of the commands that make firmware."""

import click

from darter.build.boards import target_names
from darter.build.toolchain import TOOLCHAINS

board_option = click.option("--board", required=True, help=f"{', '.join(target_names())}.")

toolchain_option = click.option(
    "--toolchain", type=click.Choice(list(TOOLCHAINS)), default="zig", show_default=True
)

baud_option = click.option(
    "--baud", type=click.IntRange(min=1), help="Of the board's link.  [default: the board's]"
)
