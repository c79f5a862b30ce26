"""The running totals of a run, in memory that does not grow with it."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

_BINS_PER_E = 100  # each is 1% wider than the last


@dataclass
class Tally:
    frames: int = 0
    """Inputs that were answered."""
    dropped: int = 0
    """Inputs that the source had, and that were skipped, or lost in either direction."""
    late: int = 0
    mismatches: int = 0
    first_mismatch: int | None = None
    reboots: int = 0
    changed: int | None = None
    """When a log is replayed: the outputs that are not those which it holds."""
    _latencies: Counter[int] = field(default_factory=Counter)

    def count(self, latency_s: float) -> None:
        self.frames += 1
        self._latencies[round(math.log(max(latency_s, 1e-7)) * _BINS_PER_E)] += 1

    def latency_ms(self, quantile: float) -> float | None:
        below = 0
        for level, count in sorted(self._latencies.items()):
            below += count
            if below >= quantile * self.frames:
                return round(1e3 * math.exp(level / _BINS_PER_E), 3)
        return None

    def summary(self) -> dict[str, Any]:
        totals = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        quantiles = {"median": 0.5, "p99": 0.99, "max": 1.0}
        return totals | {"latency_ms": {n: self.latency_ms(q) for n, q in quantiles.items()}}
