"""How prey flies. A path is a position a frame, from the origin, on a heading left to chance."""

from collections.abc import Sequence

import numpy as np

from darter.sim._body import Body
from darter.sim.geometry import Floats, attitude
from darter.sim.tracks import Track

CURVE_RATES = (0.3, 1.0)  # rad/s
WANDER_RATE = 1.5  # rad/s on each axis
WANDER_CORRELATION_S = 0.2
STRING_LENGTHS_M = (0.5, 1.5)
GRAVITY = 9.81


def made_up_path(kind: str, rng: np.random.Generator, speed: float, times: Floats) -> Floats:
    if kind == "bead":
        return _swing(rng, speed, times)
    interval = times[1]
    if kind == "random":
        rates = _wander(rng, len(times), interval)
    else:
        rates = np.tile(
            [rng.uniform(*CURVE_RATES) if kind == "curved" else 0.0, 0], (len(times), 1)
        )
    yaw, roll = rng.uniform(0, 2 * np.pi, 2)
    prey = Body(speed, interval, 0, 0, np.inf)
    prey.place((0, 0, 0), attitude(yaw, np.arcsin(rng.uniform(-1, 1)), roll), (0, 0, 0))
    return prey.trace(rates)


def _wander(rng: np.random.Generator, count: int, interval: float) -> Floats:
    """Two Ornstein-Uhlenbeck turn rates: white noise through a decaying filter."""
    decay = np.exp(-np.arange(0, 5 * WANDER_CORRELATION_S, interval) / WANDER_CORRELATION_S)
    decay *= WANDER_RATE / np.linalg.norm(decay)
    noise = rng.standard_normal((2, count + len(decay) - 1))
    return np.column_stack([np.convolve(axis, decay, "valid") for axis in noise])


def _swing(rng: np.random.Generator, top_speed: float, times: Floats) -> Floats:
    """A pendulum swinging in an ellipse."""
    length = rng.uniform(*STRING_LENGTHS_M)
    frequency = np.sqrt(GRAVITY / length)
    reach = min(top_speed / frequency, 0.7 * length)
    phase = frequency * times + rng.uniform(0, 2 * np.pi)
    x, y = reach * np.sin(phase), reach * rng.uniform(0, 0.5) * np.cos(phase)
    path = np.column_stack([x, y, np.sqrt(length**2 - x**2 - y**2)])
    return np.asarray((path - path[0]) @ attitude(rng.uniform(0, 2 * np.pi)).T)


def replayed_paths(
    tracks: Sequence[Track], rng: np.random.Generator, times: Floats, swarm: bool
) -> Floats:
    """A stretch of one track, then, for a swarm, of all recorded with it: (frames, tracks, 3).

    It stops where that track does. The others are NaN while unseen.
    """
    spans = np.array([track.times[-1] for track in tracks])
    chosen = tracks[rng.choice(len(tracks), p=spans / spans.sum())]
    # Leave the hunter a whole trial, or most of a short track.
    start = rng.uniform(0, max(chosen.times[-1] - times[-1], 0.25 * chosen.times[-1]))
    clock = chosen.start_s + start + times[times <= chosen.times[-1] - start]
    others = [
        track
        for track in (tracks if swarm else [])
        if track is not chosen and 0 <= clock[0] - track.start_s < track.times[-1]
    ]
    paths = np.stack([_sample(track, clock) for track in [chosen, *others]], axis=1)
    return np.asarray((paths - paths[0, 0]) @ attitude(rng.uniform(0, 2 * np.pi)).T)


def _sample(track: Track, clock: Floats) -> Floats:
    times = clock - track.start_s - 1e-9 * (clock > clock[0])  # rounding must not pass the end
    return np.column_stack(
        [np.interp(times, track.times, axis, right=np.nan) for axis in track.positions.T]
    )
