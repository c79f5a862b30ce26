"""The streets as a closed loop: one after another, each driven by the target."""

from collections.abc import Iterator
from itertools import count

from darter.brains.connectome.driving import commands_of, streets, world_for
from darter.hil.sources.base import Item, Restart, Sample, Source
from darter.sim.street import INTERVAL
from darter.tables import Tables


def open_streets(tables: Tables, seed: int) -> Source:
    world = world_for(tables)
    latest = [bytes(tables.shape.output_bytes)]

    def steer(output: bytes) -> None:
        latest[0] = output

    def items() -> Iterator[Item]:
        frames = count()
        for index in count():
            fleet = streets(world, seed, range(index, index + 1))
            steer(bytes(tables.shape.output_bytes))
            while fleet.driving[0]:
                frame = next(frames)
                truth = float(fleet.x[0]), float(fleet.lateral[0])
                time_s = round(frame * INTERVAL, 9)
                yield Sample(frame, time_s, fleet.frames().tobytes(), truth=truth)
                fleet.advance(commands_of(tables, latest))
            yield Restart(True)

    return Source(items(), 1 / INTERVAL, truth_columns=("x_m", "lateral_m"), steer=steer)
