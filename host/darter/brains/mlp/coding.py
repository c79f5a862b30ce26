"""How a network's features become the integers that the core takes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from darter import layout
from darter.brains.mlp.network import Floats
from darter.errors import InputError

LIMIT = layout.constant("DARTER_MLP_LIMIT")
HEADROOM = 4
"""Values may reach this many times their range in the calibration before they saturate."""

_FEW_LEVELS = 64  # fewer distinct values could lie on a grid of 256 by chance
_FEW_PIXELS = 32  # fewer features are likely measurements, which may later leave the grid


@dataclass(frozen=True)
class Coding:
    """feature = zero + step * code, with one zero and step for all features or one each."""

    features: int
    feature_bytes: int
    zero: NDArray[np.float32]
    step: NDArray[np.float32]

    @classmethod
    def pixels(cls, features: int, black: float, white: float) -> Self:
        zero, step = np.array([[black], [(white - black) / 255]], np.float32)
        return cls(features, 1, zero, step)

    @classmethod
    def words(cls, features: int, centre: Floats, reach: Floats) -> Self:
        """For values that were seen within `reach` of `centre`."""
        step = np.maximum(reach * HEADROOM / LIMIT, np.finfo(np.float32).tiny)
        return cls(features, 2, centre.astype(np.float32), step.astype(np.float32))

    @property
    def limits(self) -> tuple[int, int]:
        return (0, 255) if self.feature_bytes == 1 else (-LIMIT, LIMIT - 1)

    def encode(self, samples: NDArray[Any]) -> NDArray[Any]:
        """A row of codes a sample. Features beyond the range saturate; uint8 pixels are codes."""
        if samples.ndim == 0 or np.prod(samples.shape[1:]) != self.features:
            raise InputError(
                f"the network takes a stack of samples of {self.features} values each, "
                f"not shape {samples.shape}"
            )
        if samples.dtype.kind not in "biuf" or not np.isfinite(samples).all():
            raise InputError("samples must be finite numbers")
        rows = samples.reshape(len(samples), self.features)
        if self.feature_bytes == 1 and rows.dtype == np.uint8:
            return np.ascontiguousarray(rows)
        codes: Floats = rows - self.zero
        codes /= self.step
        np.clip(np.rint(codes, out=codes), *self.limits, out=codes)
        return codes.astype("u1" if self.feature_bytes == 1 else "<i2", order="C")


def find_pixel_levels(samples: Floats) -> tuple[float, float] | None:
    """The values of black and white, if the samples are plainly 8-bit pixels in some scaling."""
    levels = np.unique(samples[:: max(1, samples.size >> 18)])
    if len(levels) < _FEW_LEVELS or samples.shape[1] < _FEW_PIXELS:
        return None
    for black, white in (0, 255), (0, 1), (-1, 1), (samples.min(), samples.max()):
        if all(_on_grid(values, black, white) for values in (levels, samples)):
            return float(black), float(white)
    return None


def _on_grid(values: Floats, black: float, white: float) -> bool:
    codes = (values - black) * (255 / (white - black))
    return bool(np.abs(codes - np.clip(np.rint(codes), 0, 255)).max() < 1e-3)
