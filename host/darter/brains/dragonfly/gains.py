"""Steering gains that suit a body, for each controller."""

from typing import NamedTuple

from darter.config import Config


class Gains(NamedTuple):
    gain: float
    relax_s: float
    anticipation: float  # 1/s
    urgency: float = 0.0


def gains_for(config: Config) -> Gains:
    """The tuned gains, except where the configuration gives its own."""
    tuned = {
        "dragonfly": Gains(22.0, 0.0075, 68.0, 11.0)
        if config.body.lag_s < 0.05
        else Gains(6.5, 0.03, 11.0, 3.0),
        "proportional": Gains(3.0, 0.01, 5.0),
        "pursuit": Gains(1.0, 0.05, 10.0),
        "paper": Gains(1.0, 0.0, 0.0),
    }[config.brain.controller]
    given = config.brain.model_dump(include=set(Gains._fields), exclude_none=True)
    return tuned._replace(**given)
