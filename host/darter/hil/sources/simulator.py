"""The simulator as a closed loop: one trial after another, each steered by the target."""

from collections.abc import Iterator
from itertools import count

from darter._core import Command, decode_command, encode_sense
from darter.config import Config
from darter.errors import InputError
from darter.hil.sources.base import Item, Restart, Sample, Source
from darter.sim import TRUTH_COLUMNS, World
from darter.tables import Tables


def open_simulator(config: Config, tables: Tables, seed: int) -> Source:
    camera, shape = config.camera, tables.shape
    if not shape.steers:
        raise InputError(f"the {tables.brain} brain does not steer: give it a file of samples")
    if (shape.width, shape.height) != (camera.width, camera.height):
        raise InputError(
            f"the model takes {shape.width}×{shape.height} frames and the configuration's camera "
            f"is {camera.width}×{camera.height}: give the configuration that it was made from"
        )
    loop = _ClosedLoop(World(config), seed)
    return Source(loop.items(), camera.fps, truth_columns=TRUTH_COLUMNS, steer=loop.steer)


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
            choosing = trial.spheres.shape[1] > 1 and trial.config.mode == "intercept"
            while not trial.done:
                picture, gyro = trial.sense()
                frame, sense = first_frame + trial.step, encode_sense(gyro, trial.dt)
                time_s = round(frame / trial.config.camera.fps, 9)
                yield Sample(frame, time_s, picture.tobytes(), sense, trial.truth())
                command = self._command
                if choosing and command.prey:
                    trial.choose(command.prey)
                    choosing = False
                trial.advance(command.yaw_rate, command.pitch_rate)
            first_frame += trial.step
            yield Restart(True, trial.outcome)
