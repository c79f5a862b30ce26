"""Many bodies crossing a ring through its centre, each with a pilot of its own."""

from collections.abc import Sequence
from math import acos

import numpy as np

from darter.hunt.loop import Pilot
from darter.sim import Outcome, World
from darter.sim.geometry import attitude
from darter.sim.trial import make_body

_UNEVENNESS = 0.1  # of each start's distance from the centre, and in rad of its place on the ring


def fly_crowd(world: World, pilots: Sequence[Pilot], seed: int, index: int) -> list[Outcome]:
    """An outcome for each body, by the nearest that any other came to it."""
    config, count = world.config, len(pilots)
    rng = np.random.default_rng([seed, index])
    radius = rng.uniform(*config.prey.range_m)
    bodies = [make_body(config) for _ in pilots]
    for place, (body, pilot) in enumerate(zip(bodies, pilots, strict=True)):
        yaw, pitch, stretch = rng.uniform(-_UNEVENNESS, _UNEVENNESS, 3)
        facing = attitude(2 * np.pi * place / count + yaw, pitch)
        body.place(-facing[:, 0] * radius * (1 + stretch), facing, (0, 0, 0))
        pilot.reset()
    first_headings = [body.pose[:3, 0].copy() for body in bodies]
    sensors = world.sensors(rng, index, count)

    crossing_s = config.scene.watch_s + 2 * radius / config.body.speed_mps
    times = world.times[world.times <= crossing_s]
    closest = np.full(count, np.inf)
    for step, time in enumerate(times):
        positions = np.array([body.pose[3] for body in bodies])
        apart = np.linalg.norm(positions[:, None] - positions, axis=2) + np.diag([np.inf] * count)
        closest = np.minimum(closest, apart.min(axis=1))
        spheres = world.spheres([positions[None]])[0]
        for body, pilot, sense in zip(bodies, pilots, sensors, strict=True):
            frame = sense.see(body.pose, spheres, step)
            command = pilot.step(frame, sense.feel(body.rate, step))
            body.advance(command.yaw_rate, command.pitch_rate, time < config.scene.watch_s)
    return [
        Outcome.of(
            config, float(nearest), times[-1], acos(np.clip(first @ body.pose[:3, 0], -1, 1))
        )
        for nearest, first, body in zip(closest, first_headings, bodies, strict=True)
    ]
