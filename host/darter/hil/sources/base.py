"""What every source of inputs looks like to the loops."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from darter.hil.messages import NO_SENSE


class Sample(NamedTuple):
    """One input, numbered and timed from the start of the run."""

    frame: int
    time_s: float
    data: bytes
    sense: bytes = NO_SENSE
    truth: Sequence[float] = ()
    skipped: int = 0
    """Frames that a camera delivered since the last sample, and that nobody took in time."""
    captured_s: float | None = None
    """When a camera, which keeps its own pace, took the frame, by time.perf_counter."""
    logged_output: bytes | None = None


class Restart(NamedTuple):
    """The brain is to be reset."""

    ends_trial: bool
    outcome: Any = None


Item = Sample | Restart | None
"""None means that a camera has nothing new yet."""


@dataclass
class Source:
    items: Iterator[Item]
    fps: float
    count: int | None = None
    """How many samples to expect. A video's header may be wrong about it."""
    warnings: list[str] = field(default_factory=list)
    truth_columns: Sequence[str] = ()
    endless: bool = False
    steer: Callable[[bytes], None] | None = None
    """For a closed loop: takes each output, which shapes the samples after it."""
