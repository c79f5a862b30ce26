"""The float reference. Places are on the screen: tangents from the axis, x right and y down."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from darter import layout
from darter.config.sections import Camera

Floats = NDArray[np.float64]

SIDE = 21
# Widths are in spacings of the prey-image layer. At 0.75 a code's centre of mass is true to
# 0.0002 of a spacing, and six neurons an axis hold all but 0.01% of its activity.
INPUT_WIDTH = 0.75
MOTOR_WIDTH = 1.5
MOTOR_SPACING = 2  # so that the motor layer spans every difference between prey and fovea
THRESHOLD = 1 / 16  # of the motor layer's highest possible drive


def bell(offset: ArrayLike, width: float) -> Floats:
    return np.asarray(np.exp(-0.5 * (np.asarray(offset) / width) ** 2))


def weight(offset: ArrayLike) -> Floats:
    """Chance's double integral along one axis, by a - b - c, scaled so that drive peaks at 1.

    Three Gaussians convolve to one whose variance is their sum.
    """
    width = np.sqrt(2 * INPUT_WIDTH**2 + MOTOR_WIDTH**2)
    drive_width = np.sqrt(2 * INPUT_WIDTH**2 + width**2)
    return np.asarray(bell(offset, width) * drive_width / (2 * np.pi * INPUT_WIDTH**2 * width))


class Layers(NamedTuple):
    """Activities by row and column."""

    prey: Floats
    fovea: Floats
    motor: Floats  # after the threshold
    shift: Floats  # the motor layer's population vector, on the screen
    turn: Floats  # rad, right and down

    @property
    def hidden(self) -> Floats:
        """All 194,481 hidden neurons, by prey row and column, then fovea row and column."""
        return np.multiply.outer(self.prey, self.fovea)


@dataclass(frozen=True)
class Network:
    spacing: float  # on the screen, between neighbours in the prey-image layer

    @classmethod
    def for_camera(cls, camera: Camera) -> Self:
        """Two neurons lie beyond each edge of the frame, so that codes stay whole there."""
        edge = max(camera.width, camera.height) / 2 / camera.focal_px
        return cls(edge / layout.constant("DARTER_SCREEN_NEURONS"))

    @property
    def places(self) -> Floats:
        """Where each row or column of the prey-image and fovea layers responds most."""
        return np.asarray((np.arange(SIDE) - SIDE // 2) * self.spacing)

    @property
    def preferred_shifts(self) -> Floats:
        return MOTOR_SPACING * self.places

    @cached_property
    def tensor(self) -> Floats:
        """The weights along one axis, by motor, prey and fovea neuron."""
        c, a, b = np.ix_(self.preferred_shifts, self.places, self.places)
        return weight((a - b - c) / self.spacing)

    def dense_weights(self) -> NDArray[np.float32]:
        """All 441 × 194,481 weights (343 MB), for `hidden.ravel()`."""
        axis = self.tensor.astype(np.float32)
        return np.asarray(np.einsum("kip,ljq->klijpq", axis, axis, order="C").reshape(SIDE**2, -1))

    def code(self, place: float) -> Floats:
        """The population code of one coordinate."""
        return bell(self.places - place, INPUT_WIDTH * self.spacing)

    def step(self, prey: tuple[float, float], fovea: tuple[float, float]) -> Layers:
        """One pass, in the factored form R = A f Bᵀ."""
        image = np.outer(self.code(prey[1]), self.code(prey[0]))
        across, down = self.code(fovea[0]), self.code(fovea[1])
        drive = (self.tensor @ down) @ image @ (self.tensor @ across).T
        return self._decode(image, np.outer(down, across), drive)

    def step_dense(
        self, prey: tuple[float, float], fovea: tuple[float, float], weights: NDArray[np.float32]
    ) -> Layers:
        """The same pass through every hidden neuron and `dense_weights`."""
        image, gaze = (np.outer(self.code(y), self.code(x)) for x, y in (prey, fovea))
        hidden = np.outer(image.astype(np.float32), gaze.astype(np.float32)).ravel()
        return self._decode(image, gaze, (weights @ hidden).reshape(SIDE, SIDE).astype(float))

    def _decode(self, prey: Floats, fovea: Floats, drive: Floats) -> Layers:
        motor = np.maximum(drive - THRESHOLD, 0)
        votes = np.array([motor.sum(axis=0), motor.sum(axis=1)]) @ self.preferred_shifts
        shift = votes / (motor.sum() or 1.0)
        return Layers(prey, fovea, motor, shift, np.arctan(shift))
