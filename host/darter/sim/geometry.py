"""Directions and rotations."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def heading(yaw: ArrayLike, pitch: ArrayLike) -> Floats:
    """The unit vector, or a row of them, at a yaw to the right and a pitch upward."""
    level = np.cos(pitch)
    return np.stack([level * np.cos(yaw), level * np.sin(yaw), -np.sin(pitch)], axis=-1)


def attitude(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> Floats:
    """The rotation from body to world axes."""
    right, down = heading(yaw + np.pi / 2, 0.0), heading(yaw, pitch - np.pi / 2)
    c, s = np.cos(roll), np.sin(roll)
    return np.column_stack([heading(yaw, pitch), c * right + s * down, c * down - s * right])


def direction_in_cone(rng: np.random.Generator, half_angle: float) -> Floats:
    """A direction within an angle of the x axis, all of them equally likely."""
    forward = rng.uniform(np.cos(half_angle), 1)
    around = rng.uniform(0, 2 * np.pi)
    aside = np.sqrt(1 - forward**2)
    return np.array([forward, aside * np.cos(around), aside * np.sin(around)])
