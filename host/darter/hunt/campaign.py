"""A whole hunt as the command line asks for it: any target, prey, plant and log."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from darter._core import Command, Core
from darter.config import Config
from darter.errors import InputError
from darter.hunt.crowd import fly_crowd
from darter.hunt.loop import Flight, Pilot, fly, run_trials
from darter.hunt.score import Score
from darter.hunt.worlds import check_fit, world_for
from darter.progress import Progress, silent
from darter.sim import TRUTH_COLUMNS, Outcome, Trial
from darter.tables import Tables

if TYPE_CHECKING:
    from darter.hil.recorder import Recorder


class _Witness:
    """A pilot that also logs where things truly were. The truth never reaches the target."""

    def __init__(self, recorder: "Recorder", trial: Trial) -> None:
        self._recorder, self._trial = recorder, trial

    def reset(self) -> None:
        self._recorder.reset()

    def step(
        self, frame: ArrayLike, gyro: Iterable[float] | None = None, dt: float | None = None
    ) -> Command:
        return self._recorder.step(frame, gyro, dt, self._trial.truth())


def hunt(
    config: Config,
    tables: Tables,
    trials: int,
    seed: int = 0,
    *,
    target: str = "desktop",
    plant: str = "point",
    log: Path | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """The fields of a Score, with the link's and the plant's own counts where there are any."""
    check_fit(config, tables)
    world, indices = world_for(config), range(trials)
    direct = target == "desktop" and log is None
    if config.scene.agents > 1:
        if not direct or plant != "point":
            raise InputError("a crowd flies point bodies on the desktop, without a log")
        pilots = [Core(tables.block) for _ in range(config.scene.agents)]
        outcomes = []
        for index in indices:
            outcomes += fly_crowd(world, pilots, seed, index)
            progress("Flying trials", index + 1, trials)
        return Score.of(outcomes)._asdict()

    flight: Flight = fly
    plant_counts: Callable[[], dict[str, Any]] = dict
    if plant == "quadrotor":
        from darter.flight.plant import Plant

        quadrotor = Plant()
        flight, plant_counts = quadrotor.fly, quadrotor.summary
    if direct:
        outcomes = run_trials(world, Core(tables.block), seed, indices, progress, flight)
        return Score.of(outcomes)._asdict() | plant_counts()

    from darter.hil.log_writer import check_unused
    from darter.hil.recorder import record
    from darter.hil.targets import open_target

    if log:
        check_unused(log)
    with (
        open_target(target, tables, config, progress=progress) as board,
        record(
            board, log, config, truth_columns=TRUTH_COLUMNS, source="sim", seed=seed
        ) as recorder,
    ):

        def witnessed(trial: Trial, _: Pilot) -> Outcome:
            outcome = flight(trial, _Witness(recorder, trial))
            recorder.end_trial(outcome)
            return outcome

        outcomes = run_trials(world, recorder, seed, indices, progress, witnessed)
    link_counts = {"frames": recorder.tally.frames, "mismatches": recorder.tally.mismatches}
    return Score.of(outcomes)._asdict() | plant_counts() | link_counts
