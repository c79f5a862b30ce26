"""Files of samples to calibrate or test a network with."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from darter.errors import InputError
from darter.npy import is_saved_array, open_npy

MAX_SAMPLES = 20_000
MAX_VALUES = 1 << 24


def load_samples(path: Path) -> NDArray[Any]:
    """A stack from a .npy file, which is mapped and not read, or a text table with a row each."""
    if is_saved_array(path):
        return open_npy(path)

    from darter.tabular import Table

    table = Table(path, max_bytes=256 << 20)
    return table.read().matrix(table.data_columns)


def as_rows(
    samples: NDArray[Any], purpose: str, pixels: tuple[float, float] | None
) -> NDArray[np.float64]:
    """The samples as the network takes them, thinned evenly if they are beyond the limits."""
    if samples.dtype.kind not in "biuf":
        raise InputError(f"the {purpose} samples must be numbers, not {samples.dtype}")
    if samples.ndim == 0 or samples.size == 0:
        raise InputError(f"there are no {purpose} samples")
    count = min(len(samples), MAX_SAMPLES, max(1, MAX_VALUES // samples[0].size))
    chosen = np.linspace(0, len(samples) - 1, count).round().astype(int)
    rows = np.array(samples[chosen], float).reshape(count, -1)
    if pixels and samples.dtype == np.uint8:
        black, white = pixels
        rows = black + rows * (white - black) / 255
    usable = (np.abs(rows) <= np.finfo(np.float32).max).all(axis=1)
    if not usable.all():
        raise InputError(f"{purpose} sample {chosen[usable.argmin()]} holds NaN or infinity")
    return rows
