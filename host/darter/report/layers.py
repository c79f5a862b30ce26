"""The dragonfly network's activity during a log, from the float reference."""

import numpy as np
from numpy.typing import NDArray

from darter.brains.dragonfly import Network
from darter.hil.log import Stretch


def layer_activity(frames: Stretch) -> list[NDArray[np.float64]]:
    """The prey-image, fovea and motor layers, each (n, 21, 21) in 0 to 1, at the logged prey and
    fovea. Empty if this network did not run."""
    log, commands = frames.log, frames.commands
    if log.tables.brain != "dragonfly" or not log.config:
        return []
    if log.config.brain.controller == "proportional":
        return []
    camera = log.config.camera
    network = Network.for_camera(camera)
    prey, fovea = (
        (np.stack([commands[f"{name}_x"], commands[f"{name}_y"]], 1) - camera.centre_px)
        / camera.focal_px
        for name in ("prey", "fovea")
    )
    activity = np.zeros((3, len(frames), len(network.places), len(network.places)))
    for at in np.flatnonzero(commands["tracking"]):
        layers = network.step(prey[at], fovea[at])
        activity[:, at] = layers.prey, layers.fovea, layers.motor
    return list(activity.clip(0, 1))
