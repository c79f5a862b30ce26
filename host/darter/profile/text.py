"""Profiles and comparisons, in words and columns."""

from collections.abc import Iterator, Sequence

from darter.profile.compare import Change
from darter.profile.record import Cost, Profile


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.1f}"


def _row(name: str, cells: Sequence[str], width: int = 28) -> str:
    return (f"{name:<{width}}" + "".join(f"{cell:>11}" for cell in cells)).rstrip()


def _heading(profile: Profile) -> str:
    clock = f" at {profile.clock_hz / 1e6:g} MHz" if profile.clock_hz else ""
    steps = f"{profile.frames:,} steps ({profile.workload})"
    return f"{profile.brain} on {profile.target}{clock}: {steps}"


def _cost(title: str, cost: Cost) -> Iterator[str]:
    yield ""
    yield _row(f"{title}, {cost.basis}", ["mean", "p99", "worst"])
    for name, spread in {**cost.stages, "whole step": cost}.items():
        yield _row(f"  {name}", [_number(value) for value in (spread.mean, spread.p99, spread.max)])
    if cost.tracking_mean is not None:
        yield _row("  while tracking", [_number(cost.tracking_mean)])


def _limits(profile: Profile) -> Iterator[str]:
    if deadlines := profile.deadlines:
        yield (
            f"Deadlines, {deadlines.basis}: {deadlines.missed:,} of {profile.frames:,} steps took "
            f"over {deadlines.interval_us / 1000:g} ms."
        )
        if deadlines.link_fps and deadlines.link_fps * deadlines.interval_us < 1e6:
            yield f"The link is the limit: it carries an estimated {deadlines.link_fps:g} frames/s."
    if memory := profile.memory:
        yield (
            f"Memory, counted: {memory.flash_bytes:,} bytes of flash and {memory.ram_bytes:,} of "
            f"RAM, with a stack of at most {memory.stack_bound_bytes:,}."
        )
        yield f"Peak stack, {memory.peak_basis}: {memory.peak_stack_bytes:,} bytes."
    yield f"{profile.mismatches:,} outputs differ from the desktop's."


def describe(profile: Profile, functions: bool = False) -> str:
    lines = [_heading(profile)]
    costs = {
        "Instructions": profile.instructions,
        "Cycles": profile.cycles,
        "Microseconds": profile.time_us,
    }
    for title, cost in costs.items():
        lines += _cost(title, cost) if cost else ()
    lines += ["", _row("Round trip", ["mean µs"], 41)]
    lines += (
        f"{_row(f'  {leg.name}', [_number(leg.us)], 41)}  {leg.basis}" for leg in profile.round_trip
    )
    if functions and profile.functions:
        lines += ["", _row("Instructions by function, counted", ["mean"], 41)]
        lines += (_row(f"  {name}", [_number(n)], 41) for name, n in profile.functions.items())
    return "\n".join([*lines, "", *_limits(profile), *profile.warnings])


def describe_changes(before: Profile, after: Profile, changes: Sequence[Change]) -> str:
    lines = [f"Before: {_heading(before)}", f"After: {_heading(after)}"]
    lines += ["", _row("", ["before", "after", "change"], 36)]
    for figure, basis, old, new, ratio in changes:
        change = "" if ratio is None else f"{ratio - 1:+.1%}"
        lines.append(f"{_row(figure, [_number(old), _number(new), change], 36):<69}  {basis}")
    return "\n".join(lines)
