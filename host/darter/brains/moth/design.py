"""The choices that make one moth differ from another, and the named sets of them."""

from dataclasses import dataclass, replace
from typing import Literal

from darter.errors import unknown

Front = Literal["sensors", "patches", "edges"]


@dataclass(frozen=True)
class Design:
    front: Front = "edges"
    cells: int = 2048
    fan_in: int = 12
    inhibitory_inputs: bool = True  # half of a Kenyon cell's inputs inhibit it
    active: float = 0.1  # the share of Kenyon cells that fire
    active_learning: float = 0.1  # the same under octopamine
    inhibition: float = 1.0  # the share of the lobe's mean taken from each glomerulus
    rectified: bool = False  # glomeruli below the mean are silent
    keeps_level: bool = False  # tonic glomeruli make a stronger input a different one
    growth: int = 1  # of a synapse's strength, which is at most 255
    decay: float = 0.0  # the share that an unused synapse loses at each presentation
    efficacy_power: float = 0.6  # below 1, a synapse's first use counts for most
    jitter: bool = True  # an image is also learned turned and shifted


_DIGITS = Design()
_ODOUR = replace(_DIGITS, front="sensors", jitter=False)

PRESETS = {
    "digits": _DIGITS,
    "odour": _ODOUR,
    "levels": replace(_ODOUR, inhibition=0.0, keeps_level=True),
    # Delahunt and Kutz's layer sizes, sparsity and rule, at the steady state of their rate model.
    "published": Design(
        front="patches",
        cells=2550,
        fan_in=10,
        inhibitory_inputs=False,
        active=0.05,
        active_learning=0.075,
        inhibition=0.5,
        rectified=True,
        growth=24,
        decay=0.02,
        efficacy_power=1.0,
        jitter=False,
    ),
}


def preset(name: str) -> Design:
    if name not in PRESETS:
        raise unknown("moth preset", name, PRESETS)
    return PRESETS[name]
