"""The simulator as a closed loop: one trial after another, each steered by the target."""

from collections.abc import Iterator
from itertools import count

from darter._core import Command, decode_command, encode_sense
from darter.config import Config
from darter.hil.sources.base import Item, Restart, Sample, Source
from darter.hunt import check_fit, world_for
from darter.sim import TRUTH_COLUMNS, World
from darter.tables import Tables


def open_simulator(config: Config, tables: Tables, seed: int) -> Source:
    check_fit(config, tables)
    loop = _ClosedLoop(world_for(config), seed)
    return Source(loop.items(), config.camera.fps, truth_columns=TRUTH_COLUMNS, steer=loop.steer)


class _ClosedLoop:
    """hunt.loop.fly turned inside out, so that in real time the world need not wait."""

    def __init__(self, world: World, seed: int) -> None:
        self._trials = (world.trial(seed, index) for index in count())
        self._command = Command()

    def steer(self, output: bytes) -> None:
        self._command = decode_command(output)

    def items(self) -> Iterator[Item]:
        first_frame = 0
        for trial in self._trials:
            self._command = Command()
            while not trial.done:
                picture, gyro = trial.sense()
                frame, sense = first_frame + trial.step, encode_sense(gyro, trial.dt)
                time_s = round(frame / trial.config.camera.fps, 9)
                yield Sample(frame, time_s, picture.tobytes(), sense, trial.truth())
                command = self._command
                trial.choose(command.prey)
                trial.advance(command.yaw_rate, command.pitch_rate)
            first_frame += trial.step
            yield Restart(True, trial.outcome)
