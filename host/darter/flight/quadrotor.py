"""rotorpy's Crazyflie, under its own velocity controller, in darter's axes."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.integrate import OdeSolver

from darter.errors import needs_extra
from darter.sim.geometry import Floats

LONGEST_STEP_S = 0.005

_FLIP = np.array([1.0, -1.0, -1.0])  # rotorpy has y to the left and z up


class _Midpoint(OdeSolver):  # type: ignore[misc]
    """One second-order step. The default takes nearly four times as long for the same path."""

    def __init__(
        self, fun: Callable[..., Floats], t0: float, y0: Floats, t_bound: float, vectorized: bool
    ) -> None:
        super().__init__(fun, t0, y0, t_bound, vectorized)
        self.t, self.y = t0, y0

    def _step_impl(self) -> tuple[bool, None]:
        step = self.t_bound - self.t
        halfway = self.y + step / 2 * self.fun(self.t, self.y)
        self.y = self.y + step * self.fun(self.t + step / 2, halfway)
        self.t = self.t_bound
        return True, None


class Quadrotor:
    """Starts in a hover at the origin, facing x. Axes are x forward, y right and z down.

    rotorpy's velocity mode always faces along x. Nothing in its physics depends on the heading,
    so it is flown in axes that turn with the heading that has been asked for.
    """

    def __init__(self, solver: Any = _Midpoint) -> None:
        with needs_extra("drone"):
            from rotorpy.vehicles.crazyflie_params import quad_params
            from rotorpy.vehicles.multirotor import Multirotor

        self._model = Multirotor(
            quad_params, control_abstraction="cmd_vel", integrator_kwargs={"method": solver}
        )
        hover = math.sqrt(self._model.mass * self._model.g / 4 / self._model.k_eta)
        self._state = {name: np.zeros(3) for name in ("x", "v", "w", "wind")}
        self._state |= {"q": np.array([0.0, 0.0, 0.0, 1.0]), "rotor_speeds": np.full(4, hover)}
        self._heading = 0.0
        self.position = np.zeros(3)
        self.body_rate = np.zeros(3)  # the mean over the last step

    def fly(self, velocity: Sequence[float], yaw_rate: float, seconds: float) -> None:
        """Follows a setpoint for at most LONGEST_STEP_S."""
        turn = yaw_rate * seconds
        self._heading += turn
        state = self._state
        state["x"], state["v"] = np.zeros(3), _about_z(turn) @ state["v"]
        (x, y, z, w), c, s = state["q"].tolist(), math.cos(turn / 2), math.sin(turn / 2)
        state["q"] = np.array([c * x - s * y, c * y + s * x, c * z + s * w, c * w - s * z])
        to_world = _about_z(self._heading) * _FLIP
        self._state = self._model.step(state, {"cmd_v": velocity @ to_world}, seconds)
        self.position = self.position + to_world @ self._state["x"]
        self.body_rate = (state["w"] + self._state["w"]) / 2 * _FLIP

    @property
    def speed(self) -> float:
        return math.hypot(*self._state["v"])

    @property
    def attitude(self) -> tuple[float, float, float]:
        """Roll, pitch and yaw."""
        x, y, z, w = self._state["q"].tolist()
        return (
            math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
            -math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x)))),
            self._heading - math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
        )


def _about_z(angle: float) -> Floats:
    c, s = math.cos(angle), math.sin(angle)
    return np.array([[c, -s, 0.0], [s, c, 0.0], [0.0, 0.0, 1.0]])
