"""What an insect can respond to. Its acceleration is a sum of rules, each a strength that depends
on one cue, times a direction that the scene sets. That form makes a fitted model readable, and lets
any number of insects share it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from darter.dynamics.observer import Floats

Mask = NDArray[np.bool_]
Strengths = Mapping[str, Callable[[Floats], Floats]]

UP = np.array([0.0, 0.0, -1.0])


class Rule(NamedTuple):
    meaning: str  # of a positive strength
    cue: str
    unit: str = "m/s²"
    fades: bool = False  # it is summed over other insects, and vanishes when they are far


RULES = {
    "speed": Rule("speed up", "own speed (m/s)"),
    "climb": Rule("climb or sink faster", "own vertical speed (m/s)"),
    "lamp": Rule("toward the lamp", "distance to the lamp (m)"),
    "orbit": Rule("clockwise round the lamp", "level distance to the lamp (m)"),
    "height": Rule("rise", "height above the lamp (m)"),
    "moth": Rule("toward each moth", "distance to it (m)", fades=True),
    "align": Rule("match each moth's velocity", "distance to it (m)", "1/s", fades=True),
    "hornet": Rule("toward the hornet", "distance to it (m)", fades=True),
    "chase": Rule("toward the nearest moth", "distance to it (m)"),
}
SPECIES = {
    "moth": ("speed", "climb", "lamp", "orbit", "height", "moth", "align", "hornet"),
    "hornet": ("speed", "climb", "lamp", "orbit", "height", "chase"),
}


@dataclass(frozen=True)
class Swarm:
    """Several moments at once: moments × slots × 3, with the lamp at the origin. `kinds` says which
    slots hold each species; the others are empty."""

    positions: Floats
    velocities: Floats
    kinds: Mapping[str, Mask]


class Cue(NamedTuple):
    """For n insects and k things that each responds to. An absent thing has no direction."""

    values: Floats  # n × k
    directions: Floats  # n × k × 3


def _polar(vectors: Floats) -> Cue:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return Cue(lengths, vectors / np.maximum(lengths, 1e-9)[..., None])


def cues(swarm: Swarm, species: str) -> dict[str, Cue]:
    """What each insect of a species senses, in the order of its mask."""
    moments, slots = np.nonzero(swarm.kinds[species])
    place, velocity = swarm.positions[moments, slots, None], swarm.velocities[moments, slots, None]
    distances, toward = _polar(swarm.positions[moments] - place)
    moths = swarm.kinds["moth"][moments]
    sensed = {
        "speed": _polar(velocity),
        "climb": _polar(velocity * np.abs(UP)),
        "lamp": _polar(-place),
        "orbit": _polar(place[..., [1, 0, 2]] * [-1, 1, 0]),
        "height": Cue(place @ UP, np.broadcast_to(UP, place.shape)),
    }
    if species == "hornet":
        nearest = np.arange(len(slots)), np.where(moths, distances, np.inf).argmin(axis=1)
        chase = toward[nearest] * moths[nearest][:, None]
        return sensed | {"chase": Cue(distances[nearest][:, None], chase[:, None])}
    return sensed | {
        "moth": Cue(distances, toward * moths[..., None]),
        "align": Cue(distances, (swarm.velocities[moments] - velocity) * moths[..., None]),
        "hornet": Cue(distances, toward * swarm.kinds["hornet"][moments][..., None]),
    }


def accelerations(swarm: Swarm, strengths: Mapping[str, Strengths]) -> Floats:
    """The ODE's right-hand side, given each species' strengths by rule."""
    total = np.zeros_like(swarm.positions)
    for species, rules in strengths.items():
        sensed = cues(swarm, species)
        total[swarm.kinds[species]] = sum(
            np.einsum("nk,nki->ni", strength(sensed[rule].values), sensed[rule].directions)
            for rule, strength in rules.items()
        )
    return total


def advance(
    swarm: Swarm, strengths: Mapping[str, Strengths], step: float, gusts: Floats | float = 0.0
) -> Swarm:
    """One midpoint step, under the rules and any further acceleration."""
    positions, velocities = swarm.positions, swarm.velocities
    halfway = velocities + step / 2 * (accelerations(swarm, strengths) + gusts)
    middle = Swarm(positions + step / 2 * velocities, halfway, swarm.kinds)
    change = step * (accelerations(middle, strengths) + gusts)
    return Swarm(positions + step * halfway, velocities + change, swarm.kinds)
