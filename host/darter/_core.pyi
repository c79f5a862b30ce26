from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

class Shape(NamedTuple):
    width: int
    height: int
    interval_us: int
    input_bytes: int
    output_bytes: int
    state_bytes: int
    learned_bytes: int
    steers: int

class Command:
    @property
    def yaw_rate(self) -> float: ...
    @property
    def pitch_rate(self) -> float: ...
    @property
    def tracking(self) -> bool: ...
    @property
    def prey(self) -> tuple[float, float] | None: ...
    @property
    def fovea(self) -> tuple[float, float] | None: ...
    @property
    def prey_radius(self) -> float: ...
    def __bytes__(self) -> bytes: ...

def encode_sense(gyro: Iterable[float] | None = None, dt: float | None = None) -> bytes: ...
def decode_command(output: bytes) -> Command: ...

class Core:
    shape: Shape
    state: NDArray[np.uint8]
    def __init__(self, block: bytes) -> None: ...
    def reset(self) -> None: ...
    @property
    def learned(self) -> NDArray[np.uint8]: ...
    def step(
        self, frame: ArrayLike, gyro: Iterable[float] | None = None, dt: float | None = None
    ) -> Command: ...
    def run(
        self, frames: ArrayLike, gyro: ArrayLike | None = None, dt: ArrayLike | None = None
    ) -> list[Command]: ...
    def run_raw(
        self, senses: NDArray[np.uint8], inputs: NDArray[np.uint8]
    ) -> NDArray[np.uint8]: ...
