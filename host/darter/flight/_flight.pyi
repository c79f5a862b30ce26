from collections.abc import Sequence
from typing import NamedTuple

from darter._core import Command

class Setpoint(NamedTuple):
    velocity: tuple[float, float, float]
    yaw_rate: float
    state: str
    reason: str
    armed: bool

class Flight:
    def __init__(self, plan: bytes, *, sole: bool = False) -> None: ...
    def step(
        self,
        time_s: float,
        *,
        command: Command | None = None,
        gyro: bool = False,
        position: Sequence[float] | None = None,
        attitude: Sequence[float] | None = None,
        enable: bool | None = None,
        sticks: Sequence[float] | None = None,
        following: bool = False,
    ) -> Setpoint: ...
