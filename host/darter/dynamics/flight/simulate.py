"""Flies a swarm under any rules, and defines a world of known ones to test the fit against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from darter.dynamics.flight.rules import SPECIES, Strengths, Swarm, advance
from darter.dynamics.observer import Floats
from darter.errors import InputError
from darter.sim.tracks import Track

STEP_S = 0.02
MAX_INSECTS = 100
MAX_SECONDS = 600.0

_SETTLING_S = 2.0  # flown before recording starts
_HOMING = 4.0  # 1/s; how fast an insect beyond its reach loses its outward speed


@dataclass(frozen=True)
class Flyer:
    """A species. What its rules leave unexplained is a random acceleration that wanders."""

    strengths: Strengths
    count: int
    starts: Sequence[Sequence[float]]  # places to begin at, from the lamp
    gust_mps2: tuple[float, float]  # standard deviations: level and vertical
    gust_s: float  # their correlation time
    fastest_mps: float
    reach_m: float  # from the lamp; beyond it, where the rules are unknown, it is turned back
    cruise_mps: float = 0.0
    cruise_hz: float = 0.0  # how fast its speed returns to that, whatever the gusts do


def simulate(flyers: Mapping[str, Flyer], seconds: float, seed: int) -> list[Track]:
    """A track for each insect, named for its species, with the lamp at the origin."""
    kinds = np.array([name for name, flyer in flyers.items() for _ in range(flyer.count)])
    if not (0 < len(kinds) <= MAX_INSECTS and STEP_S <= seconds <= MAX_SECONDS):
        raise InputError(f"simulate 1 to {MAX_INSECTS} insects for at most {MAX_SECONDS:g} s")
    each = [flyers[kind] for kind in kinds]
    sizes = np.array([flyer.gust_mps2 for flyer in each])[:, [0, 0, 1]]
    memory = np.exp(-STEP_S / np.array([[flyer.gust_s] for flyer in each]))
    fastest = np.array([[flyer.fastest_mps] for flyer in each])
    reach = np.array([[flyer.reach_m] for flyer in each])
    cruise = np.array([[flyer.cruise_mps] for flyer in each])
    keeping = -np.expm1(-STEP_S * np.array([[flyer.cruise_hz] for flyer in each]))
    strengths = {name: flyer.strengths for name, flyer in flyers.items()}
    rng = np.random.default_rng(seed)
    places = np.array([rng.choice(np.array(flyer.starts)) for flyer in each])
    scatter = rng.uniform(-1, 1, (2, 1, len(kinds), 3))
    swarm = Swarm(
        places + 0.02 * reach * scatter[0],
        fastest / 4 * scatter[1],
        {species: kinds[None] == species for species in SPECIES},
    )
    gusts = np.zeros_like(sizes)
    settling, recorded = round(_SETTLING_S / STEP_S), round(seconds / STEP_S) + 1
    path = np.empty((settling + recorded, len(kinds), 3))
    for row in path:
        gusts = memory * gusts + np.sqrt(1 - memory**2) * sizes * rng.standard_normal(sizes.shape)
        swarm = advance(swarm, strengths, STEP_S, gusts)
        speeds = np.maximum(np.linalg.norm(swarm.velocities, axis=-1, keepdims=True), 1e-9)
        swarm.velocities[:] *= 1 + keeping * (cruise / speeds - 1)
        _confine(swarm.positions[0], swarm.velocities[0], fastest, reach)
        row[:] = swarm.positions[0]
    times = STEP_S * np.arange(recorded, dtype=np.float64)
    return [Track(times, path[settling:, i], 0.0, f"{kind}{i + 1}") for i, kind in enumerate(kinds)]


def _confine(positions: Floats, velocities: Floats, fastest: Floats, reach: Floats) -> None:
    distances = np.maximum(np.linalg.norm(positions, axis=1, keepdims=True), 1e-9)
    outward = positions / distances
    excess = (velocities * outward).sum(axis=1, keepdims=True) + fastest / 4
    velocities -= (distances > reach) * _HOMING * STEP_S * np.maximum(excess, 0) * outward
    velocities *= fastest / np.maximum(np.linalg.norm(velocities, axis=1, keepdims=True), fastest)


LAMP_RULES: dict[str, Strengths] = {
    "moth": {
        "speed": lambda speed: 3.0 * (0.6 - speed),
        "lamp": lambda distance: 2.5 * np.tanh((distance - 0.3) / 0.3),
        "orbit": lambda distance: 0.5 * np.tanh(distance / 0.2),
        "moth": lambda distance: -3.0 * np.exp(-((distance / 0.2) ** 2)),
        "hornet": lambda distance: -4.0 * np.exp(-((distance / 0.35) ** 2)),
    },
    "hornet": {
        "speed": lambda speed: 3.0 * (0.7 - speed),
        "lamp": lambda distance: 1.5 * distance,
        "chase": lambda distance: 2.0 * np.tanh(distance / 0.3),
    },
}


def lamp_world(moths: int) -> dict[str, Flyer]:
    """Moths that circle a lamp, keep apart and flee a hornet, which chases the nearest."""
    starts = (0.4 * np.vstack([np.eye(3), -np.eye(3)])).tolist()
    counts = {"moth": moths, "hornet": 1}
    return {
        species: Flyer(LAMP_RULES[species], count, starts, (1.0, 1.0), 0.05, 2.5, 2.0)
        for species, count in counts.items()
    }
