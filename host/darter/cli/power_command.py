from dataclasses import asdict
from pathlib import Path

import click

from darter.cli.options import FILE, NEW_FILE
from darter.cli.output import emit, json_option, progress_display
from darter.errors import InputError
from darter.profile.power.capture import MAX_SECONDS, capture
from darter.profile.power.csv_file import Hints
from darter.profile.power.reading import MAX_AMPS, Power, read_power


class _Positive(click.FloatRange):
    def __init__(self, most: float) -> None:
        super().__init__(0, most, min_open=True)

    def convert(
        self, value: float, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number = float(super().convert(value, param, ctx))
        if number != number:  # NaN passes every range
            self.fail("nan is not a number", param, ctx)
        return number


@click.command()
@click.argument("file", type=NEW_FILE, required=False)
@click.option("--volts", type=_Positive(60), help="The supply.  [default: the trace's own]")
@click.option("--fps", type=_Positive(1e6), help="Frames a second.  [default: the marker's]")
@click.option("--marker", help="The channel or column that is high during a frame's work.")
@click.option("--battery-mah", type=_Positive(1e9), help="Also give this battery's life.")
@click.option("--plot", type=NEW_FILE, help="Draw the trace, as .png, .svg or .pdf.")
@click.option("--time-unit", type=click.Choice(["s", "ms", "us", "ns"], case_sensitive=False))
@click.option("--current-unit", type=click.Choice(["A", "mA", "uA", "nA"], case_sensitive=False))
@click.option("--rate", type=_Positive(1e9), help="Samples a second, in place of a CSV's times.")
@click.option("--max-amps", type=_Positive(1e3), default=MAX_AMPS, show_default=True)
@click.option("--capture", "port", metavar="PORT", help="First record FILE from a PPK2.")
@click.option("--seconds", type=_Positive(MAX_SECONDS), default=10.0, show_default=True)
@click.option("--supply", is_flag=True, help="Power the board from the PPK2, at --volts.")
@click.option("--estimate", "profile", type=FILE, help="Estimate from a saved profile instead.")
@click.option("--active-ma", type=_Positive(1e3), help="For an estimate.  [default: the maker's]")
@click.option("--idle-ma", type=_Positive(1e3), help="For an estimate.  [default: as if active]")
@json_option
def command(
    file: Path | None,
    volts: float | None,
    fps: float | None,
    marker: str | None,
    battery_mah: float | None,
    plot: Path | None,
    time_unit: str | None,
    current_unit: str | None,
    rate: float | None,
    max_amps: float,
    port: str | None,
    seconds: float,
    supply: bool,
    profile: Path | None,
    active_ma: float | None,
    idle_ma: float | None,
    as_json: bool,
) -> None:
    """Mean power and energy a frame, from a PPK2, Joulescope, Otii or plain CSV trace."""
    quality = {}
    if profile and not (file or port or plot):
        from darter.profile.power.estimate import estimate
        from darter.profile.record import Profile

        power = estimate(Profile.load(profile), volts, fps, active_ma, idle_ma)
    elif file and not (profile or active_ma or idle_ma):
        if plot:
            from darter.profile.power.plot import draw
            from darter.report import figures

            figures.check_format(plot)
        hints = Hints(time_unit, current_unit and current_unit.lower(), rate, marker)
        with progress_display() as progress:
            if port:
                if not volts:
                    raise InputError("a capture needs --volts")
                capture(port, file, volts, seconds, supply, progress)
            reading = read_power(file, volts, fps, hints, max_amps, progress)
        if plot:
            figures.save(draw(reading), plot)
        power, quality = reading.power, reading.quality()
    else:
        raise InputError(
            "give a trace's FILE or --estimate PROFILE, each with only its own options"
        )
    hours = power.battery_hours(battery_mah) if battery_mah else None
    emit(as_json, asdict(power) | quality | {"battery_hours": hours}, _describe(power, hours))


def _describe(power: Power, hours: float | None) -> str:
    figures = [
        ("Mean current", power.mean_current_ma, "mA"),
        ("Mean power", power.mean_power_mw, f"mW at {power.volts:.3g} V"),
        ("Energy a frame", power.energy_per_frame_uj, f"µJ at {power.fps or 0:.5g} frames/s"),
        ("  while active", power.active_energy_per_frame_uj, "µJ"),
        ("Active time", power.active_time_us, "µs a frame"),
        ("Active current", power.active_current_ma, "mA"),
        ("Idle current", power.idle_current_ma, "mA"),
        ("Battery life", hours, "h"),
    ]
    lines = [f"{name:15}{value:10.5g} {unit}" for name, value, unit in figures if value is not None]
    return "\n".join([f"{power.basis.capitalize()}: {power.source}", *lines, *power.notes])
