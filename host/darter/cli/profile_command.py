"""darter profile"""

from pathlib import Path
from typing import Any

import click

from darter.cli.board_options import baud_option, toolchain_option
from darter.cli.options import FILE, seed_option, tables_options
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.errors import InputError, RunError
from darter.profile import text
from darter.profile.compare import compare
from darter.profile.measure import profile_target
from darter.profile.record import Profile
from darter.tables import Tables


@click.command("profile")
@click.option("--target", default="emu:stm32f405", show_default=True, help="Or desktop, or a port.")
@click.option("--source", help="As for hil, or noise.  [default: sim, if the brain steers]")
@click.option("--background", help="For sim: sky, clutter, a 360° picture or a folder of them.")
@click.option("--frames", type=click.IntRange(1, 10**6), default=1000, show_default=True)
@seed_option
@toolchain_option
@baud_option
@click.option("--functions", is_flag=True, help="List the dearest functions too.")
@click.option("--save", type=click.Path(dir_okay=False, path_type=Path), help="A new JSON file.")
@click.option("--against", type=FILE, help="A saved profile to compare this run with.")
@click.option("--compare", "pair", type=FILE, nargs=2, help="Compare two saved ones; run nothing.")
@tables_options
@json_option
def command(
    target: str,
    background: str | None,
    functions: bool,
    save: Path | None,
    against: Path | None,
    pair: tuple[Path, Path] | None,
    config: Config,
    tables: Tables,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the cost of a frame, by stage."""
    if pair and (save or against):
        raise InputError("--compare runs nothing, so it takes neither --save nor --against")
    if save:
        if save.exists():
            raise InputError(f"{save} exists already: choose another name")
        save.parent.mkdir(parents=True, exist_ok=True)
    before = Profile.load(earlier) if (earlier := pair[0] if pair else against) else None
    if pair:
        profile = Profile.load(pair[1])
    else:
        config = config.updated({"scene": {"background": background} if background else {}})
        with progress_display() as progress:
            profile = profile_target(target, tables, config, progress=progress, **options)
    if save:
        profile.save(save)
    if before:
        changes = compare(before, profile)
        result = profile.model_dump() | {"changes": [change._asdict() for change in changes]}
        emit(as_json, result, text.describe_changes(before, profile, changes))
    else:
        emit(as_json, profile.model_dump(), text.describe(profile, functions))
    if profile.mismatches and not pair:
        raise RunError(f"{profile.mismatches} of {target}'s outputs differ from the desktop's")
