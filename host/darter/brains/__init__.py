"""A folder a brain, named as in firmware/core/brains. Brains do not import each other."""

from importlib import import_module
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from darter import layout
from darter.tables import Tables

Bytes = NDArray[np.uint8]
Columns = dict[str, NDArray[Any]]


class Brain(Protocol):
    """What the package of a brain defines when its output is not a steering command."""

    def encode(self, tables: Tables, samples: NDArray[Any]) -> Bytes:
        """A stack of samples in the user's units, as rows of input bytes."""

    def decode(self, tables: Tables, outputs: Bytes) -> Columns:
        """Rows of output bytes, as named columns in the user's units."""


def _brain(tables: Tables) -> Brain:
    return cast(Brain, import_module(f"darter.brains.{tables.brain}"))


def encode(tables: Tables, samples: NDArray[Any]) -> Bytes:
    """Rows of input bytes. A brain that takes frames takes their pixels as they are."""
    if tables.shape.width and samples.dtype == np.uint8:
        return np.ascontiguousarray(samples).reshape(len(samples), -1)
    return _brain(tables).encode(tables, samples)


def decode(tables: Tables, outputs: Bytes) -> Columns:
    """Named columns from rows of output bytes. Places in the frame are NaN while not tracking."""
    if not tables.shape.steers:
        return _brain(tables).decode(tables, outputs)
    commands = np.ascontiguousarray(outputs).view(layout.struct("darter_command"))[:, 0]
    rate, pixel = layout.constant("DARTER_RATE_ONE"), layout.constant("DARTER_PIXEL_ONE")
    tracking = commands["tracking"]
    return {
        "yaw_rate": commands["yaw_rate"] / rate,
        "pitch_rate": commands["pitch_rate"] / rate,
        "tracking": tracking,
    } | {
        name: np.where(tracking, commands[name] / pixel, np.nan)
        for name in ("prey_x", "prey_y", "prey_radius", "fovea_x", "fovea_y")
    }
