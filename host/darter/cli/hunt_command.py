from pathlib import Path
from typing import Any, get_args

import click

from darter.cli.options import FILE, FOLDER, config_options, seed_option
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.config.sections import ControllerName, PreyKind
from darter.controller import tables_for
from darter.errors import InputError
from darter.hunt.campaign import hunt
from darter.tables import Tables


@click.command()
@config_options
@click.option("--trials", type=click.IntRange(1, 10**6), default=100, show_default=True)
@seed_option
@click.option("--target", default="desktop", show_default=True, help="Or emu:BOARD, or a port.")
@click.option("--prey", help=f"{', '.join(get_args(PreyKind))}, a track file or a flight model.")
@click.option("--background", help="sky, clutter, a 360° picture or a folder of them.")
@click.option("--controller", type=click.Choice(get_args(ControllerName)))
@click.option("--model", type=FILE, help="A table file to run in place of the dragonfly.")
@click.option("--plant", type=click.Choice(["point", "quadrotor"]), default="point")
@click.option("--log", type=FOLDER, help="A new folder for every frame and command.")
@json_option
def command(
    config: Config,
    prey: str | None,
    background: str | None,
    controller: str | None,
    model: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run closed-loop trials in the simulator."""
    if model and controller:
        raise InputError("give --model or --controller, not both")
    config = config.updated(
        {
            "prey": _prey(prey) if prey else {},
            "scene": {"background": background} if background else {},
            "brain": {"controller": controller} if controller else {},
        }
    )
    tables = Tables.load(model) if model else tables_for(config)
    with progress_display() as progress:
        result = hunt(config, tables, progress=progress, **options)
    emit(as_json, result, _describe(config, result))


def _prey(name: str) -> dict[str, Any]:
    if name in get_args(PreyKind):
        return {"kind": name, "file": None}
    if not Path(name).is_file():
        raise InputError(f"prey {name!r} is not a file, nor one of {', '.join(get_args(PreyKind))}")
    return {"file": Path(name).absolute()}


def _describe(config: Config, result: dict[str, Any]) -> str:
    low, high = result["interval"]
    lines = [
        f"{'Passed clear' if config.mode == 'avoid' else 'Caught'} in {result['success_rate']:.1%} "
        f"of {result['trials']} simulated trials (95% interval {low:.1%} to {high:.1%}).",
        f"Median flight {result['median_duration_s']:.2f} s, "
        f"median closest approach {result['median_closest_m']:.3f} m.",
    ]
    if "fence_crossings" in result:
        lines.append(f"The fence was crossed in {result['fence_crossings']} trials.")
    if "mismatches" in result:
        lines.append(
            f"{result['mismatches']} of {result['frames']} frames differ from the desktop."
        )
    return "\n".join(lines)
