"""Flies trials. The pilot is given pixels, the gyro and the interval, and nothing else."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from numpy.typing import ArrayLike

from darter._core import Command
from darter.progress import Progress, silent
from darter.sim import Outcome, Trial, World


class Pilot(Protocol):
    def reset(self) -> None: ...

    def step(
        self, frame: ArrayLike, gyro: Iterable[float] | None = None, dt: float | None = None
    ) -> Command: ...


Flight = Callable[[Trial, Pilot], Outcome]


def fly(trial: Trial, pilot: Pilot) -> Outcome:
    """One trial on the point body."""
    pilot.reset()
    while not trial.done:
        frame, gyro = trial.sense()
        command = pilot.step(frame, gyro, trial.dt)
        trial.choose(command.prey)
        trial.advance(command.yaw_rate, command.pitch_rate)
    return trial.outcome


def run_trials(
    world: World,
    pilot: Pilot,
    seed: int,
    indices: Sequence[int],
    progress: Progress = silent,
    flight: Flight = fly,
) -> list[Outcome]:
    """Each outcome depends on its seed and index alone, so trials can be split up in any way."""
    outcomes = []
    for index in indices:
        outcomes.append(flight(world.trial(seed, index), pilot))
        progress("Flying trials", len(outcomes), len(indices))
    return outcomes
