"""The fly-wiring driver: a measured connectome is the only path from a camera to the wheel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from darter import layout
from darter.brains import Bytes, Columns
from darter.errors import InputError
from darter.tables import Tables


def encode(tables: Tables, samples: NDArray[Any]) -> Bytes:
    """Only frames that are not uint8 get here, and their scale cannot be known."""
    raise InputError(f"the driver takes frames of uint8 grey levels, not {samples.dtype}")


def decode(tables: Tables, outputs: Bytes) -> Columns:
    drives = np.ascontiguousarray(outputs).view(layout.struct("darter_connectome_drive"))[:, 0]
    one = layout.constant("DARTER_CONNECTOME_DRIVE_ONE")
    return {"steering_rad": drives["steering"] / one, "speed_mps": drives["speed"] / one}
