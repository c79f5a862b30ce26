from pathlib import Path

import click

from darter.cli.options import FOLDER, config_options, seed_option
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.demo import run_demo
from darter.errors import RunError


@click.command()
@click.option("--out", type=FOLDER, default="darter-demo", show_default=True)
@click.option("--board", default="stm32f405", show_default=True, help="The board to emulate.")
@click.option("--trials", type=click.IntRange(1, 10_000), default=40, show_default=True)
@seed_option
@config_options
@json_option
def command(config: Config, out: Path, board: str, trials: int, seed: int, as_json: bool) -> None:
    """Compute the weights, build firmware, hunt on an emulated board and draw the result."""
    with progress_display() as progress:
        result = run_demo(config, board, out, trials, seed, progress)
    success = "Passed clear" if config.mode == "avoid" else "Caught"
    lines = [
        f"Firmware: {result['elf']} ({result['flash_bytes']:,} bytes of flash, "
        f"{result['ram_bytes']:,} of RAM)",
        f"{success} in {result['success_rate']:.0%} of {trials} simulated trials, "
        f"on an emulated {board}.",
        f"{result['mismatches']} of {result['frames']:,} commands differ from the desktop's.",
        *([f"The earlier run is now in {result['earlier']}."] if result["earlier"] else []),
        f"Open {result['report']}",
    ]
    emit(as_json, result, "\n".join(lines))
    if result["mismatches"]:
        raise RunError("the emulated board and the desktop disagree")
