"""One drive in detail, for the report."""

from dataclasses import dataclass

import numpy as np

from darter.brains import Bytes
from darter.brains.connectome.driving import CorePilot, Floats
from darter.brains.connectome.policies import Pilot
from darter.brains.connectome.table_parts import Parts
from darter.sim.street import Fleet, expert

_RECENT = 0.1  # the share of a neuron's recent mean that each decision replaces


@dataclass(frozen=True)
class Recording:
    """A row a decision."""

    fleet: Fleet  # of one car, as the drive left it
    frames: Bytes
    places: Floats  # x, lateral
    obstacles: Floats  # decision, obstacle, the fields of a Box
    commands: Floats
    expert: Floats
    activity: dict[str, Floats]  # by cell type, when the core drove
    input_pixels: list[int]


def record(pilot: Pilot, fleet: Fleet) -> Recording:
    """A type's activity is its neurons' mean distance from their own recent means, since most of
    a neuron's value stands for the part of the view that never changes."""
    rows, changes = [], []
    parts = Parts.of(pilot.tables) if isinstance(pilot, CorePilot) else None
    recent = None
    while fleet.driving.any():
        frames = fleet.frames()
        commands = pilot(frames)
        place = fleet.x[0], fleet.lateral[0]
        rows.append((frames[0], place, fleet.obstacles[0].copy(), commands[0], expert(fleet)[0]))
        if parts and isinstance(pilot, CorePilot):
            now = pilot.activity()
            recent = now if recent is None else recent + _RECENT * (now - recent)
            changes.append(_type_means(parts, abs(now - recent)))
        fleet.advance(commands)
    seen, places, obstacles, given, wanted = map(np.array, zip(*rows, strict=True))
    activity = dict(zip(parts.type_names, np.transpose(changes), strict=True)) if parts else {}
    pixels = parts.inputs["pixel"].tolist() if parts else []
    return Recording(fleet, seen, places, obstacles, given, wanted, activity, pixels)


def _type_means(parts: Parts, values: Floats) -> Floats:
    types, count = parts.neurons["type"], len(parts.types)
    return np.bincount(types, values, count) / np.maximum(np.bincount(types, None, count), 1)
