"""`darter dynamics`: neural ODEs of time series and of flight."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from darter.cli.options import FILE, FOLDER, NEW_FILE, force_option, refuse_to_replace, seed_option
from darter.cli.output import emit, json_option, progress_display
from darter.dynamics import analysis
from darter.dynamics.flight import FlightModel, simulate
from darter.dynamics.flight.fit import HORIZON_S, fit_flight
from darter.dynamics.flight.scene import lamp_track
from darter.dynamics.reading import read_series
from darter.errors import InputError
from darter.sim.tracks import Z_UP, read_tracks, write_tracks

_MOST_LINKS = 4  # printed for each series


@click.group(name="dynamics")
def command() -> None:
    """Fit neural ODEs by gradient matching."""


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


@command.command()
@click.argument("file", type=FILE)
@click.option("--time", help="The column of times.  [default: found by name, or the first]")
@click.option("--columns", default="", metavar="A,B", help="[default: every numeric one]")
@click.option(
    "--drivers", default="", metavar="A,B", help="Series that affect but are not affected."
)
@click.option("--linear", default="", metavar="A,B", help="Series that are not abundances.")
@click.option("--observers", default=analysis.OBSERVERS, show_default=True, help="Ensemble size.")
@click.option("--processes", default=analysis.PROCESSES, show_default=True, help="Ensemble size.")
@click.option("--held-out", default=analysis.HELD_OUT, help="The last share.  [default: a third]")
@click.option("--forecast", default=10, show_default=True, help="Samples beyond the last.")
@click.option("--out", type=FOLDER, help="A folder for report.html, fit.png and network.png.")
@seed_option
@json_option
def fit(
    file: Path,
    time: str | None,
    columns: str,
    drivers: str,
    linear: str,
    forecast: int,
    out: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Find who affects whom in a table of time series."""
    series = read_series(file, time, _names(columns))
    with progress_display() as progress:
        result = analysis.analyse(
            series,
            drivers=_names(drivers),
            linear=_names(linear),
            steps_ahead=forecast,
            progress=progress,
            **settings,
        )
    summary = result.summary()
    lines = [line for name in result.affected for line in _describe(name, summary)]
    lines += summary["notes"]
    if out:
        from darter.dynamics.report import save_report

        save_report(result, file.name, out)
        lines.append(f"Drew {out / 'report.html'}.")
    emit(as_json, summary, "\n".join(lines))


def _describe(name: str, summary: dict[str, Any]) -> list[str]:
    about, shares = summary["series"][name], summary["contributions"][name]
    rate = "growth per head" if about["scale"] == "log" else "rate of change"
    lines = [f"{name}: {about['explained']:.0%} of its {rate} is explained"]
    if errors := about["held_out_error"]:
        lines[0] += (
            f"; held-out error {errors['one_step']:.3g} (no change: {errors['no_change']:.3g})"
        )
    width = max(map(len, shares))
    for driver in sorted(shares, key=shares.get, reverse=True)[:_MOST_LINKS]:
        low, high = summary["effect_intervals"][name][driver]
        lines.append(
            f"  {driver:{width}}  share {shares[driver]:.2f}  "
            f"effect {summary['effects'][name][driver]:+.3g} ({low:+.3g} to {high:+.3g})"
        )
    return lines


def _point(text: str) -> np.ndarray:
    try:
        point = np.array(text.split(","), float)
    except ValueError:
        point = np.array([])
    if point.shape != (3,) or not np.isfinite(point).all():
        raise InputError(f"--lamp takes x,y,z in metres, as in 0,0,1.5, not {text!r}")
    return np.asarray(point * Z_UP)


@command.command()
@click.argument("file", type=FILE)
@click.option("--hornet", metavar="ID", help="[default: any track named hornet]")
@click.option(
    "--lamp", metavar="X,Y,Z", help="[default: a track named lamp, or the swarm's middle]"
)
@click.option(
    "--horizon", default=HORIZON_S, show_default=True, help="Of the forecast, in seconds."
)
@click.option("--save", type=NEW_FILE, help="A JSON model, which `hunt --prey` takes.")
@force_option
@click.option("--out", type=FOLDER, help="A folder for report.html.")
@seed_option
@json_option
def flight(
    file: Path,
    hornet: str | None,
    lamp: str | None,
    horizon: float,
    save: Path | None,
    force: bool,
    out: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Learn the rules of flight from 3D tracks."""
    if save and save.suffix.lower() != ".json":
        raise InputError(f"{save}: a model's name ends in .json, by which `hunt --prey` knows it")
    refuse_to_replace(save, force)
    place = _point(lamp) if lamp else None
    with progress_display() as progress:
        result = fit_flight(
            read_tracks(file),
            hornet=hornet,
            lamp=place,
            horizon_s=horizon,
            seed=seed,
            progress=progress,
        )
    summary = result.summary()
    held_out = summary["held_out"]
    lines = [f"Mean error {horizon:g} s ahead, on {held_out['count']} held-out {held_out['kind']}:"]
    lines += [
        f"  {method.replace('_', ' '):17}  {100 * error:.1f} cm"
        for method, error in summary["error_m"].items()
    ]
    if save:
        result.model.save(save)
        lines.append(f"Saved {save}.")
    if out:
        from darter.dynamics.flight.report import save_report

        save_report(result, file.name, out / "report.html")
        lines.append(f"Drew {out / 'report.html'}.")
    emit(as_json, summary, "\n".join(lines))


@command.command(name="simulate")
@click.option("--out", type=NEW_FILE, required=True, help="A CSV file of tracks to write.")
@force_option
@click.option("--model", type=FILE, help="A fitted model.  [default: known rules]")
@click.option("--moths", type=click.IntRange(1, simulate.MAX_INSECTS - 1), help="[default: 8]")
@click.option("--seconds", default=60.0, show_default=True)
@seed_option
@json_option
def simulate_flights(
    out: Path,
    force: bool,
    model: Path | None,
    moths: int | None,
    seconds: float,
    seed: int,
    as_json: bool,
) -> None:
    """Fly moths and a hornet round a lamp, and write their tracks."""
    refuse_to_replace(out, force)
    if model:
        fitted = FlightModel.load(model)
        tracks, lamp = fitted.fly(seconds, seed, moths), fitted.lamp_m
    else:
        tracks, lamp = simulate.simulate(simulate.lamp_world(moths or 8), seconds, seed), (0, 0, 0)
    write_tracks([*tracks, lamp_track(lamp)], out)
    result = {"tracks": len(tracks), "seconds": seconds, "path": out}
    emit(as_json, result, f"Wrote {len(tracks)} tracks of {seconds:g} s to {out}.")
