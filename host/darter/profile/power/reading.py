"""From a trace to mean power, energy a frame and battery life."""

from dataclasses import dataclass, field
from pathlib import Path

from darter.errors import InputError, unknown
from darter.profile.power.csv_file import Hints, read_csv
from darter.profile.power.ppk2_file import read_ppk2
from darter.profile.power.tally import Sums, Tally
from darter.progress import Progress, silent

MAX_AMPS = 1.0

_MOST_IMPLAUSIBLE = 0.2
_AGREEMENT = 0.03


@dataclass
class Power:
    """`basis` is "measured" or "estimated". What cannot be known is None."""

    basis: str
    source: str
    volts: float
    mean_current_ma: float
    mean_power_mw: float
    fps: float | None = None
    energy_per_frame_uj: float | None = None
    active_current_ma: float | None = None
    idle_current_ma: float | None = None
    active_time_us: float | None = None
    active_energy_per_frame_uj: float | None = None
    notes: list[str] = field(default_factory=list)

    def battery_hours(self, capacity_mah: float) -> float:
        """For a cell that delivers all its charge at the measured current."""
        return capacity_mah / self.mean_current_ma


@dataclass
class Reading:
    power: Power
    tally: Tally
    marker: str | None

    def quality(self) -> dict[str, float | str | None]:
        tally = self.tally
        return {
            "samples": tally.samples,
            "duration_s": tally.total.seconds,
            "peak_current_ma": 1e3 * tally.peak_amps,
            "gaps": tally.gaps,
            "gap_s": tally.gap_seconds,
            "implausible_samples": tally.implausible,
            "marker": self.marker,
            "frames": tally.channels[self.marker].pulses if self.marker else None,
        }


def read_power(
    path: Path,
    volts: float | None = None,
    fps: float | None = None,
    hints: Hints | None = None,
    max_amps: float = MAX_AMPS,
    progress: Progress = silent,
) -> Reading:
    """`volts` and `fps` default to the trace's own voltage and its marker's rate."""
    hints = hints or Hints()
    trace = read_ppk2(path) if path.suffix.lower() == ".ppk2" else read_csv(path, hints)
    tally = Tally(max_amps)
    for samples in trace.stretches:
        if volts is None and samples.volts is None:
            raise InputError(f"{path} has no voltage: give --volts")
        tally.add(samples)
        progress("Reading the trace", tally.samples, trace.length)
    tally.finish()
    if tally.implausible > _MOST_IMPLAUSIBLE * tally.samples or tally.total.coulombs <= 0:
        raise InputError(
            f"{path}: much of the current is not between 0 and {max_amps:g} A: check its unit "
            "and the leads' polarity, or raise --max-amps"
        )
    notes = _faults(tally)
    marker = _choose_marker(tally, hints.marker, notes)
    return Reading(_power(tally, trace.meter, marker, volts, fps, notes), tally, marker)


def _faults(tally: Tally) -> list[str]:
    notes = []
    if tally.gaps:
        notes.append(
            f"Gaps: {tally.gaps:,}, {tally.gap_seconds:.3g} s in all, "
            f"the first at {tally.first_gap_s:g} s."
        )
    if tally.implausible:
        notes.append(
            f"Implausible samples left out: {tally.implausible:,}, negative or above "
            f"{tally.max_amps:g} A (--max-amps)."
        )
    if tally.repeated_times:
        notes.append(
            f"Samples left out because the next has the same time: {tally.repeated_times:,}. "
            "If the times are rounded, give --rate."
        )
    return notes


def _choose_marker(tally: Tally, wanted: str | None, notes: list[str]) -> str | None:
    names = list(tally.channels)
    if wanted:
        names = [name for name in names if name.lower() == wanted.lower()]
        if not names:
            raise unknown("marker", wanted, list(tally.channels) or ["(the trace has none)"])
    pulsing = [name for name in names if tally.channels[name].periods]
    if len(pulsing) == 1:
        return pulsing[0]
    if wanted:
        raise InputError(f"marker {wanted!r} does not rise twice: check its lead")
    if pulsing:
        notes.append(f"{', '.join(pulsing)} all pulse: name the frame's with --marker.")
    return None


def _power(
    tally: Tally,
    meter: str,
    marker: str | None,
    volts: float | None,
    fps: float | None,
    notes: list[str],
) -> Power:
    def joules(sums: Sums) -> float:
        return volts * sums.coulombs if volts else sums.joules

    total = tally.total
    recorded_volts = total.joules / total.coulombs
    if volts and recorded_volts and abs(recorded_volts / volts - 1) > _AGREEMENT:
        notes.append(f"The trace records {recorded_volts:.3g} V; --volts {volts:g} was used.")
    power = Power(
        basis="measured",
        source=meter,
        volts=volts or recorded_volts,
        mean_current_ma=1e3 * total.coulombs / total.seconds,
        mean_power_mw=1e3 * joules(total) / total.seconds,
        fps=fps,
        notes=notes,
    )
    if marker:
        channel = tally.channels[marker]
        high, marker_fps = channel.high, channel.periods / channel.period_seconds
        if fps and abs(marker_fps / fps - 1) > _AGREEMENT:
            notes.append(f"The marker pulses {marker_fps:.4g} times a second; --fps was used.")
        power.fps = fps or marker_fps
        if 0 < high.seconds < total.seconds:
            idle_coulombs = total.coulombs - high.coulombs
            power.active_current_ma = 1e3 * high.coulombs / high.seconds
            power.idle_current_ma = 1e3 * idle_coulombs / (total.seconds - high.seconds)
        if channel.whole_pulses:
            power.active_time_us = 1e6 * channel.whole.seconds / channel.whole_pulses
            power.active_energy_per_frame_uj = 1e6 * joules(channel.whole) / channel.whole_pulses
    if power.fps:
        power.energy_per_frame_uj = 1e3 * power.mean_power_mw / power.fps
    else:
        notes.append("With no marker, energy a frame needs --fps.")
    return power
