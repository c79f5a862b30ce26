"""A whole hunt as the command line asks for it: any target, prey, plant and log."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from darter._core import Command, Core
from darter.config import Config
from darter.errors import InputError
from darter.hunt.crowd import fly_crowd
from darter.hunt.loop import fly
from darter.hunt.score import Score
from darter.progress import Progress, silent
from darter.sim import TRUTH_COLUMNS, Outcome, Trial, World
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
    _check_fit(config, tables)
    world = World(config)
    direct = target == "desktop" and log is None
    outcomes: list[Outcome] = []
    counts: dict[str, Any] = {}
    flight = fly
    report = partial(progress, "Flying trials")

    if config.scene.agents > 1:
        if not direct or plant != "point":
            raise InputError("a crowd flies point bodies on the desktop, without a log")
        pilots = [Core(tables.block) for _ in range(config.scene.agents)]
        for index in range(trials):
            outcomes += fly_crowd(world, pilots, seed, index)
            report(index + 1, trials)
    elif direct:
        pilot = Core(tables.block)
        for index in range(trials):
            outcomes.append(flight(world.trial(seed, index), pilot))
            report(index + 1, trials)
    else:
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
            for index in range(trials):
                trial = world.trial(seed, index)
                outcomes.append(flight(trial, _Witness(recorder, trial)))
                recorder.end_trial(outcomes[-1])
                report(index + 1, trials)
        counts |= {"frames": recorder.tally.frames, "mismatches": recorder.tally.mismatches}
    return Score.of(outcomes)._asdict() | counts


def _check_fit(config: Config, tables: Tables) -> None:
    shape, camera = tables.shape, config.camera
    if not shape.steers:
        raise InputError(f"this {tables.brain} model does not turn frames into steering commands")
    if (shape.width, shape.height) != (camera.width, camera.height):
        raise InputError(
            f"the model takes {shape.width}×{shape.height} frames, but the camera gives "
            f"{camera.width}×{camera.height}: set camera.width and camera.height"
        )
