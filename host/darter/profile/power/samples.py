"""What every source of current gives: a stream of samples, a stretch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Levels = NDArray[np.uint8]

UNKNOWN, LOW, HIGH, BOTH = range(4)
"""A digital channel during one sample, as the PPK2 codes it."""


@dataclass(frozen=True)
class Samples:
    """SI units. `amps` is NaN where the meter gave no reading."""

    times: Floats
    amps: Floats
    volts: Floats | None = None
    channels: dict[str, Levels] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> Self:
        return type(self)(
            self.times[which],
            self.amps[which],
            None if self.volts is None else self.volts[which],
            {name: levels[which] for name, levels in self.channels.items()},
        )

    def then(self, later: Self) -> Self:
        return type(self)(
            np.concatenate([self.times, later.times]),
            np.concatenate([self.amps, later.amps]),
            None if later.volts is None else np.concatenate([self.volts, later.volts]),
            {name: np.concatenate([v, later.channels[name]]) for name, v in self.channels.items()},
        )


@dataclass(frozen=True)
class Trace:
    meter: str
    stretches: Iterator[Samples]
    length: int | None = None
