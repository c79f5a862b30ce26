"""The page of a log: its headline figures, its player, its plots and its record."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from darter.errors import InputError
from darter.hil.log import Log
from darter.hil.log_format import Flag
from darter.hunt import wilson_interval
from darter.report import plots
from darter.report.episodes import Episode, choose_episodes, outputs, paths, verdict
from darter.report.page import Fact, Page, amount
from darter.report.player import add_player

_ROWS = 500
_CELL = 200


def log_page(log: Log, more_facts: Iterable[Fact] = ()) -> Page:
    if not len(log):
        raise InputError(f"{log.folder}: the log has no frames")
    episodes = choose_episodes(log)
    page = Page(*_titles(log))
    page.facts([*_facts(log), *more_facts])
    for warning in _warnings(log):
        page.warning(warning)
    if log.inputs.ndim == 3:
        add_player(page, episodes)
    else:
        page.figure(plots.inputs(log), "The inputs, as the bytes that the brain was given.")
    _add_flights(page, log, episodes)
    _add_outputs(page, log)
    page.heading("Timing")
    page.figure(plots.timing(log, _clock(log)), "Each frame's cost, and its round trip.")
    return page


def add_record(page: Page, log: Log) -> None:
    """The folded tables that end a page."""
    page.heading("Record")
    if log.outcomes:
        rows = (
            (t.index, verdict(t), len(t), f"{100 * _closest(t.outcome):.1f}")
            for t in log.trials[:_ROWS]
            if t.outcome
        )
        header = ("Trial", "Outcome", "Frames", "Closest (cm)")
        page.table(header, rows, _label("Trials", len(log.trials)))
    events = [event for event in log.events if event["event"] != "outcome"]
    rows_of_events = (
        (e["event"], ", ".join(f"{k} = {v}" for k, v in _flat(e) if k != "event"))
        for e in events[:_ROWS]
    )
    page.table(("Event", "Details"), rows_of_events, _label("Events", len(events)))
    page.table(("Key", "Value"), list(_flat(log.about))[:_ROWS], "Settings")


def _label(name: str, count: int) -> str:
    return f"{name} (the first {_ROWS} of {count:,})" if count > _ROWS else name


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, str(value)[:_CELL]


def _emulated(log: Log) -> bool:
    return str(log.about.get("target")).startswith("emu:")


def _clock(log: Log) -> str:
    return "estimated in the emulator" if _emulated(log) else "measured by the target"


def _titles(log: Log) -> tuple[str, str]:
    shape, about = log.tables.shape, log.about
    target, source = str(about.get("target")), about.get("source", "its source")
    where = f"an emulated {target.removeprefix('emu:').upper()}" if _emulated(log) else target
    where = "the desktop" if target == "desktop" else where
    parts = [
        "Simulated world" if source == "sim" else f"Input from {source}",
        f"{shape.width}×{shape.height} pixels" if shape.width else f"{shape.input_bytes} bytes",
        f"tables {log.tables.hash:08x}",
        str(about.get("started", ""))[:16].replace("T", " ") + " UTC",
    ]
    return f"The {log.tables.brain} brain on {where}", " · ".join(parts)


def _facts(log: Log) -> Iterator[Fact]:
    if log.outcomes:
        trials = len(log.outcomes)
        successes = sum(bool(outcome.get("success")) for outcome in log.outcomes.values())
        low, high = wilson_interval(successes, trials)
        label = "Passed clear" if log.config and log.config.mode == "avoid" else "Caught"
        yield Fact(label, f"{successes:,} of {trials:,}", f"95% interval {low:.0%} to {high:.0%}")
    answered = ~log.flagged(Flag.UNANSWERED)
    lost = f", {log.summary.get('dropped', 0)} dropped" if log.summary else ""
    yield Fact("Frames", f"{answered.sum():,}", f"over {np.ptp(log.time_s):.1f} s{lost}")
    if log.tables.shape.steers and not log.outcomes:
        yield Fact("Tracking", f"{log.commands['tracking'].mean():.0%}", "of frames")
    if log.about.get("target") != "desktop":
        mismatches = log.flagged(Flag.MISMATCH).sum()
        yield Fact("Mismatches", f"{mismatches:,}", "frames unlike the desktop's")
    if answered.any():
        step = 1e6 * log.timing["step_s"][answered]
        yield Fact(
            "Mean step", f"{amount(step.mean())} µs", f"worst {amount(step.max())}; {_clock(log)}"
        )


def _warnings(log: Log) -> Iterator[str]:
    if not log.summary:
        yield "The run was killed, or is still going: this is what it had written."
    elif log.summary.get("stopped_by"):
        yield f"The run stopped early: {log.summary['stopped_by']}"
    for flag, what in (
        (Flag.MISMATCH, "Commands that differ from the desktop's"),
        (Flag.LATE, "Commands that came late"),
        (Flag.UNANSWERED, "Frames that got no answer, drawn as zero"),
    ):
        frames = log.records["frame"][log.flagged(flag)]
        if len(frames):
            yield f"{what}: {len(frames):,}, the first at frame {frames[0]}."
    if reboots := sum(event["event"] == "reboot" for event in log.events):
        yield f"Reboots of the board: {reboots}. The events below give their causes."


def _add_outputs(page: Page, log: Log) -> None:
    page.heading("Commands" if log.tables.shape.steers else "Outputs")
    if count := len(outputs(log)):
        shown = (
            f"The first {plots.PANELS} of {count} outputs"
            if count > plots.PANELS
            else "The whole log"
        )
        page.figure(plots.commands(log), f"{shown}. commands.csv has every value.")
    for name, values in log.commands.items():
        if values.dtype.kind in "OU":
            page.table((name, "Frames"), Counter(values.tolist()).most_common(_ROWS))


def _closest(outcome: Mapping[str, Any]) -> float:
    metres = outcome.get("closest_m")
    return metres if isinstance(metres, int | float) else np.nan


def _add_flights(page: Page, log: Log, episodes: list[Episode]) -> None:
    flights = [(e.title, flown) for e in episodes if (flown := paths(e.frames)) is not None]
    if not flights:
        return
    page.heading("Flights")
    page.figure(
        plots.flights(flights),
        "The hunter (teal), its prey (orange) and lines of sight, in metres from the start. "
        "Lines that stay parallel mean a collision course.",
    )
    closest = np.array([_closest(outcome) for outcome in log.outcomes.values()])
    closest = closest[np.isfinite(closest)]
    if log.config and len(closest) > 1:
        prey, avoids = log.config.prey, log.config.mode == "avoid"
        mark_m = log.config.brain.clearance_m + prey.diameter_m / 2 if avoids else prey.catch_m
        figure = plots.closest_approaches(
            closest, mark_m, "clear beyond" if avoids else "caught within"
        )
        page.figure(figure, "How near each trial came, between centres. A catch ends a trial.")
