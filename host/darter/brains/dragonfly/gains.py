"""Steering gains that suit a body, for each controller."""

import math
from typing import NamedTuple

from darter.config import Config

_QUICK_S, _SLOW_S = 0.05, 0.14  # delay plus lag of the two bodies that were tuned
_SLOWEST = 1.6  # how far beyond the second they are extrapolated


class Gains(NamedTuple):
    gain: float
    relax_s: float
    anticipation: float  # 1/s
    urgency: float


_TUNED = {
    "dragonfly": (Gains(3.9, 0.007, 80, 6), Gains(4.9, 0.027, 6, 1.8)),
    "proportional": (Gains(3.9, 0.007, 80, 6), Gains(4.9, 0.027, 6, 1.8)),
    "pursuit": (Gains(1, 0.05, 10, 1), Gains(1, 0.1, 5, 1)),
    "paper": (Gains(0.05, 0, 0, 0), Gains(0.01, 0, 0, 0)),
}


def for_body(config: Config, quick: float, slow: float) -> float:
    """A value for this body, on a logarithmic line through those of the two tuned bodies."""
    latency = max(config.body.delay_s + config.body.lag_s, _QUICK_S)
    slowness = min(math.log(latency / _QUICK_S) / math.log(_SLOW_S / _QUICK_S), _SLOWEST)
    return float(quick and quick * (slow / quick) ** slowness)


def gains_for(config: Config) -> Gains:
    """The tuned gains, except where the configuration gives its own."""
    name, body = config.brain.controller, config.body
    gains = Gains(*(for_body(config, *pair) for pair in zip(*_TUNED[name], strict=True)))
    if name == "paper" and body.delay_s + body.lag_s == 0:
        gains = gains._replace(gain=1)  # as published
    return gains._replace(**config.brain.model_dump(include=set(Gains._fields), exclude_none=True))
