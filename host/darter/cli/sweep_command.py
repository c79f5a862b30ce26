from pathlib import Path

import click

from darter.cli.options import FOLDER, config_options, seed_option
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.sweep import Grid, run_sweep
from darter.sweep.run import PLOT, TABLE


@click.command()
@click.option(
    "--vary",
    "variations",
    multiple=True,
    required=True,
    metavar="KEY=A,B,C",
    help="Any setting, or resolution, fps, latency, speed_ratio or controller.",
)
@click.option("--trials", type=click.IntRange(min=1), default=200, show_default=True)
@click.option("--out", type=FOLDER, required=True, help="Use the same folder again to resume.")
@click.option("--jobs", type=click.IntRange(1, 1024), help="Processes.  [default: one a core]")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to use in their place.")
@seed_option
@config_options
@json_option
def command(
    config: Config,
    variations: tuple[str, ...],
    trials: int,
    out: Path,
    jobs: int | None,
    cluster: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Run trials at every combination of some settings, and plot the rates."""
    grid = Grid(config, variations)
    with progress_display() as progress:
        sweep = run_sweep(grid, out, trials, seed, jobs, cluster, progress)
    widths = [max(map(len, [name, *values])) for name, values in grid.axes.items()]
    lines = ["  ".join([*map(str.ljust, grid.axes, widths), "success (95% interval)"])]
    for values, score in sweep.scores.items():
        low, high = score.interval
        rate = f"{score.success_rate:7.1%} ({low:.1%} to {high:.1%})"
        lines.append("  ".join([*map(str.ljust, values, widths), rate]))
    result = {"rows": sweep.rows(), "flown": sweep.flown, "table": out / TABLE, "plot": out / PLOT}
    emit(as_json, result, "\n".join([*lines, f"Wrote {out / TABLE} and {out / PLOT}"]))
