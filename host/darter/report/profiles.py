"""Profiles on a page, side by side."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from darter.profile.compare import compare
from darter.profile.record import Cost, Profile
from darter.report import figures
from darter.report.page import Page, amount

MOST = len(figures.PALETTE)

_FUNCTIONS = 12
_CAPTION = (
    "Left: each stage's mean, with marks at its 99th percentile and worst. Right: whole frames."
)


def add_profiles(page: Page, profiles: Mapping[str, Profile]) -> None:
    """By name. Each after the first is compared with the first."""
    if not profiles:
        return
    page.heading("Profile" if len(profiles) == 1 else "Profiles")
    for name, profile in profiles.items():
        for warning in profile.warnings:
            page.warning(f"{name}: {warning}")
    summaries = [_summary(profile) for profile in profiles.values()]
    figures_named = dict.fromkeys(name for summary in summaries for name in summary)
    rows = ([name, *(summary.get(name, "") for summary in summaries)] for name in figures_named)
    page.table(["", *profiles], rows)
    instructions = {name: p.instructions for name, p in profiles.items() if p.instructions}
    if len(instructions) == len(profiles):
        page.figure(_costs(instructions, "instructions"), _CAPTION)
    else:
        page.figure(_costs({name: p.time_us for name, p in profiles.items()}, "µs"), _CAPTION)
    page.figure(_round_trips(profiles), "From a frame leaving the host to its command's return.")
    first, *others = profiles
    for other in others:
        changes = (
            (c.figure, c.basis, amount(c.before), amount(c.after), _ratio(c.ratio))
            for c in compare(profiles[first], profiles[other])
        )
        page.table(("Figure", "Basis", first, other, "Ratio"), changes, f"{other} against {first}")
    for name, profile in profiles.items():
        costliest = sorted(profile.functions.items(), key=lambda item: -item[1])[:_FUNCTIONS]
        if costliest:
            counts = ((function, f"{count:,.0f}") for function, count in costliest)
            page.table(("Function", "Mean instructions"), counts, f"Costliest functions of {name}")


def _ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}×"


def _summary(profile: Profile) -> dict[str, str]:
    rows = {"Target": profile.target, "Workload": f"{profile.frames:,} frames: {profile.workload}"}
    costs = {"Instructions": profile.instructions, "Cycles": profile.cycles, "µs": profile.time_us}
    for name, cost in costs.items():
        if cost:
            spread = " / ".join(map(amount, (cost.mean, cost.p99, cost.max)))
            rows[f"{name}: mean / 99% / worst"] = f"{spread} ({cost.basis})"
    if deadlines := profile.deadlines:
        rows["Missed deadlines"] = f"{deadlines.missed:,} ({deadlines.basis})"
    if memory := profile.memory:
        rows["Bytes: flash / RAM"] = f"{memory.flash_bytes:,} / {memory.ram_bytes:,} (counted)"
        rows["Bytes: peak stack"] = f"{memory.peak_stack_bytes:,} ({memory.peak_basis})"
    return rows


def _costs(costs: Mapping[str, Cost], unit: str) -> Figure:
    stages = list(dict.fromkeys(stage for cost in costs.values() for stage in cost.stages))
    thickness = 0.8 / len(costs)
    with figures.drawing(11, 2.8 + 0.4 * len(costs)) as figure:
        by_stage, whole = figure.subplots(1, 2)
        for index, (name, cost) in enumerate(costs.items()):
            colour = figures.PALETTE[index]
            for stage, spread in cost.stages.items():
                place = stages.index(stage) - 0.4 + thickness * (index + 0.5)
                by_stage.barh(place, spread.mean, thickness, color=colour)
                reach = (spread.mean, spread.p99, spread.max)
                by_stage.plot(reach, [place] * 3, "|-", color=colour, lw=0.8, markevery=[1, 2])
            shares = np.linspace(0, 100, len(cost.quantiles))
            label = figures.literal(f"{name} ({cost.basis})")
            whole.plot(cost.quantiles, shares, color=colour, label=label)
        _label_rows(by_stage, stages, unit)
        whole.set(xlabel=unit, ylabel="frames that cost no more (%)", xlim=0)
        whole.legend(loc="lower right")
    return figure


def _round_trips(profiles: Mapping[str, Profile]) -> Figure:
    parts = [
        (f"{part.name} ({part.basis})", part.us, figures.PALETTE[index])
        for index, profile in enumerate(profiles.values())
        for part in profile.round_trip
    ]
    with figures.drawing(11, 0.8 + 0.26 * len(parts)) as figure:
        axes = figure.subplots()
        for place, (_, microseconds, colour) in enumerate(parts):
            axes.bar_label(axes.barh(place, microseconds, color=colour), fmt=amount, padding=3)
        _label_rows(axes, [name for name, _, _ in parts], "µs")
    return figure


def _label_rows(axes: Axes, names: list[str], unit: str) -> None:
    axes.set_yticks(range(len(names)), [figures.literal(name) for name in names])
    axes.set_xlabel(unit)
    axes.grid(False, axis="y")
    axes.invert_yaxis()
