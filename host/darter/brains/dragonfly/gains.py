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
    "dragonfly": (Gains(6.0, 0.0085, 53, 12.5), Gains(5.2, 0.027, 9, 2.2)),
    "proportional": (Gains(3.5, 0.011, 91, 11.6), Gains(5.8, 0.029, 15, 2.4)),
    "pursuit": (Gains(0.95, 0.029, 61, 1.1), Gains(2.3, 0.079, 7.9, 0.7)),
    "paper": (Gains(0.08, 0, 0, 0), Gains(0.02, 0, 0, 0)),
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
