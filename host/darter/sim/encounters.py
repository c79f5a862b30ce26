"""Where a prey's path is placed, so that the trial is a fair one. Each gives None to ask again."""

import numpy as np

from darter.config import Config
from darter.sim.geometry import Floats, direction_in_cone


def place_for_hunt(config: Config, rng: np.random.Generator, path: Floats) -> Floats | None:
    """A start in view, from which the prey can be met in time with no more than the lead allowed.

    A made-up path is judged by its first heading alone, and a recording by where it really goes.
    """
    prey = config.prey
    sight = direction_in_cone(rng, np.radians(prey.bearing_deg))
    start = sight * rng.uniform(*prey.range_m)
    frames = np.arange(len(path))[:, None]
    expected = start + (path if prey.file or prey.kind == "bead" else frames * path[1])
    flown = (frames[:, 0] / config.camera.fps - config.scene.watch_s) * config.body.speed_mps
    distances = np.linalg.norm(expected, axis=1)
    meeting = int(np.argmax(flown >= distances))
    if flown[meeting] < distances[meeting]:
        return None
    if prey.file or prey.kind == "bead":
        sine_of_lead = np.linalg.norm(np.cross(sight, expected[meeting])) / distances[meeting]
    else:
        across = np.linalg.norm(np.cross(sight, path[1])) * config.camera.fps
        sine_of_lead = across / config.body.speed_mps
    return start if sine_of_lead <= np.sin(np.radians(prey.lead_deg)) else None


def place_on_course(config: Config, rng: np.random.Generator, path: Floats) -> Floats | None:
    """A start in view, from which the path passes `miss_m` from a body that never turns."""
    prey, fps = config.prey, config.camera.fps
    seconds = np.maximum(np.arange(len(path)) / fps - config.scene.watch_s, 0)
    relative = path - np.outer(seconds * config.body.speed_mps, [1, 0, 0])
    along = np.sqrt(max(rng.uniform(*prey.range_m) ** 2 - prey.miss_m**2, 0))
    meeting = int(np.argmax(np.linalg.norm(relative, axis=1) >= along))
    if meeting == 0:
        return None
    aside = np.cross(relative[meeting] - relative[meeting - 1], rng.standard_normal(3))
    start: Floats = prey.miss_m * aside / np.linalg.norm(aside) - relative[meeting]
    widest = np.radians(prey.bearing_deg) + np.arctan2(prey.miss_m, along)
    in_view = start[0] >= np.linalg.norm(start) * np.cos(widest)
    return start if in_view else None
