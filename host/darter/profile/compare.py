"""The figures that two profiles share, side by side."""

from collections.abc import Iterator
from typing import NamedTuple

from darter.profile.record import Basis, Profile


class Change(NamedTuple):
    figure: str
    basis: str
    """Both, if they differ."""
    before: float
    after: float
    ratio: float | None


def _figures(profile: Profile) -> Iterator[tuple[str, tuple[float, Basis]]]:
    costs = {"instructions": profile.instructions, "cycles": profile.cycles, "µs": profile.time_us}
    for unit, cost in costs.items():
        if cost is None:
            continue
        yield f"{unit}, mean", (cost.mean, cost.basis)
        if cost.tracking_mean is not None:
            yield f"{unit}, mean while tracking", (cost.tracking_mean, cost.basis)
        yield f"{unit}, p99", (cost.p99, cost.basis)
        yield f"{unit}, worst", (cost.max, cost.basis)
        for stage, spread in cost.stages.items():
            yield f"{unit}, mean of {stage}", (spread.mean, cost.basis)
    if deadlines := profile.deadlines:
        yield "missed deadlines", (deadlines.missed, deadlines.basis)
    if memory := profile.memory:
        yield "flash bytes", (memory.flash_bytes, "counted")
        yield "RAM bytes", (memory.ram_bytes, "counted")
        yield "peak stack bytes", (memory.peak_stack_bytes, memory.peak_basis)


def compare(before: Profile, after: Profile) -> list[Change]:
    earlier = dict(_figures(before))
    changes = []
    for figure, (new, new_basis) in _figures(after):
        if figure in earlier:
            old, old_basis = earlier[figure]
            basis = new_basis if old_basis == new_basis else f"{old_basis}, {new_basis}"
            changes.append(Change(figure, basis, old, new, new / old if old else None))
    return changes
