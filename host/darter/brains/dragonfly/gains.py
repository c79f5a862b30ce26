"""Steering gains that suit a body, for each controller."""

import math
from typing import NamedTuple

from darter.config import Config

_QUICK_S, _SLOW_S = 0.055, 0.145  # the latencies of the two bodies that were tuned
_SPEEDS_MPS = (2.5, 1.5)
_SLOWEST = 1.6  # how far beyond the second they are extrapolated


class Gains(NamedTuple):
    gain: float
    relax_s: float
    anticipation: float  # 1/s
    urgency: float


# The slow dragonfly gains also suit the quadrotor plant, which overshoots with a gain above 4.
_TUNED = {
    "dragonfly": (Gains(4.2, 0.007, 75, 7), Gains(3.3, 0.03, 11, 3)),
    "proportional": (Gains(3.5, 0.011, 91, 11.6), Gains(5.8, 0.029, 15, 2.4)),
    "pursuit": (Gains(0.95, 0.029, 61, 1.1), Gains(2.3, 0.079, 7.9, 0.7)),
    "paper": (Gains(0.08, 0, 0, 0), Gains(0.02, 0, 0, 0)),
}


def latency_s(config: Config) -> float:
    """From a frame to the turn that it causes."""
    return config.body.delay_s + config.body.lag_s + 1 / config.camera.fps


def for_body(config: Config, quick: float, slow: float) -> float:
    """A value for this body, on a logarithmic line through those of the two tuned bodies."""
    latency = max(latency_s(config), _QUICK_S)
    slowness = min(math.log(latency / _QUICK_S) / math.log(_SLOW_S / _QUICK_S), _SLOWEST)
    return float(quick and quick * (slow / quick) ** slowness)


def gains_for(config: Config) -> Gains:
    """The tuned gains, except where the configuration gives its own."""
    name, body = config.brain.controller, config.body
    gains = Gains(*(for_body(config, *pair) for pair in zip(*_TUNED[name], strict=True)))
    if name in ("dragonfly", "proportional"):
        # The same turn moves a slower body less far aside.
        slower = min(max(for_body(config, *_SPEEDS_MPS) / body.speed_mps, 0.6), 1.7)
        gains = gains._replace(gain=gains.gain * slower, urgency=gains.urgency * slower)
    if name == "paper" and body.delay_s + body.lag_s == 0:
        gains = gains._replace(gain=1)  # as published
    return gains._replace(**config.brain.model_dump(include=set(Gains._fields), exclude_none=True))
