"""The simulator as a closed loop: one trial after another, each steered by the target."""

from collections.abc import Iterator
from itertools import count

from darter._core import decode_command, encode_sense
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
    world = World(config)
    rates = [0.0, 0.0]

    def steer(output: bytes) -> None:
        command = decode_command(output)
        rates[:] = command.yaw_rate, command.pitch_rate

    def items() -> Iterator[Item]:
        frames = count()
        for index in count():
            trial = world.trial(seed, index)
            rates[:] = 0, 0
            while not trial.done:
                picture, gyro = trial.sense()
                frame = next(frames)
                time_s = round(frame / camera.fps, 9)
                yield Sample(frame, time_s, picture.tobytes(), encode_sense(gyro), trial.truth())
                trial.advance(*rates)
            yield Restart(True, trial.outcome)

    return Source(items(), camera.fps, truth_columns=TRUTH_COLUMNS, steer=steer)
