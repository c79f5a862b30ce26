"""Closed-loop drives on streets that no training run sees."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from darter._core import Core, encode_sense
from darter.brains import Bytes
from darter.brains.connectome import decode
from darter.brains.connectome.policies import Pilot
from darter.brains.connectome.table_parts import Parts, constant
from darter.hil.targets import Target
from darter.progress import Progress, silent
from darter.sim.street import DECISIONS, Fleet
from darter.tables import Tables

Floats = NDArray[np.float64]

_STREETS = 0  # the random stream of test streets, which training never draws from
_GROUP = 64  # cars that drive together
_NO_SENSE = np.frombuffer(encode_sense(), np.uint8)[None]


def streets(world: str, seed: int, indices: range) -> Fleet:
    return Fleet(world, [(_STREETS, seed, index) for index in indices])


def commands_of(tables: Tables, outputs: list[bytes]) -> Floats:
    rows = np.frombuffer(b"".join(outputs), np.uint8).reshape(len(outputs), -1)
    return np.stack(list(decode(tables, rows).values()), axis=1)


def world_for(tables: Tables) -> str:
    return "crossers" if Parts.of(tables).header["controls_speed"] else "traffic"


class CorePilot:
    """The C core, with a state for each car."""

    def __init__(self, tables: Tables, cars: int) -> None:
        self.tables = tables
        self._cores = [Core(tables.block) for _ in range(cars)]

    def outputs(self, frames: Bytes) -> list[bytes]:
        return [
            core.run_raw(_NO_SENSE, frame.reshape(1, -1)).tobytes()
            for core, frame in zip(self._cores, frames, strict=True)
        ]

    def __call__(self, frames: Bytes) -> Floats:
        return commands_of(self.tables, self.outputs(frames))

    def activity(self) -> Floats:
        """Of each neuron of the first car."""
        neurons = len(Parts.of(self.tables).neurons)
        return np.asarray(self._cores[0].state[: 4 * neurons].view(np.int32) / constant("ONE") ** 2)


class BoardPilot:
    """A board drives one car at a time, and the desktop's core checks each of its answers."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._check = CorePilot(target.tables, 1)
        self.mismatches = 0

    def start(self, cars: int) -> Pilot:
        self._target.reset()
        self._check = CorePilot(self._target.tables, cars)
        return self._decide

    def _decide(self, frames: Bytes) -> Floats:
        outputs = [self._target.exchange(frames.tobytes()).output]
        self.mismatches += outputs != self._check.outputs(frames)
        return commands_of(self._target.tables, outputs)


@dataclass
class Score:
    """A value for each street."""

    outcomes: list[str] = field(default_factory=list)
    decisions: list[int] = field(default_factory=list)

    @property
    def completed(self) -> int:
        return self.outcomes.count("completed")

    @property
    def failures(self) -> dict[str, int]:
        return dict(Counter(o for o in self.outcomes if o != "completed").most_common())


def drive(
    start: Callable[[int], Pilot],
    world: str,
    count: int,
    seed: int = 0,
    together: int = _GROUP,
    progress: Progress = silent,
) -> Score:
    """`start(cars)` gives a pilot at rest. The pilot sees frames and nothing else."""
    score = Score()
    for first in range(0, count, together):
        fleet = streets(world, seed, range(first, min(first + together, count)))
        pilot = start(len(fleet.x))
        while fleet.driving.any():
            fleet.advance(pilot(fleet.frames()))
            done = first * DECISIONS + int(fleet.decisions.max()) * len(fleet.x)
            progress("Driving", done, count * DECISIONS)
        score.outcomes += fleet.outcomes
        score.decisions += fleet.decisions.tolist()
    return score
