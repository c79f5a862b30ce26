"""Turn rates become velocity and yaw rate, through the module that Python flies with."""

import math

import numpy as np
import pytest

from darter import layout
from darter._core import decode_command
from darter.errors import InputError
from darter.flight._flight import Flight
from darter.sim.geometry import attitude
from flight.rig import ONE, altered, plan_of

STEP_S = 0.005
FOCAL = 32 / math.tan(math.radians(50))


def command(yaw_rate=0.0, pitch_rate=0.0, prey=(31.5, 31.5)):
    fields = {"yaw_rate": yaw_rate * ONE, "pitch_rate": pitch_rate * ONE, "tracking": 1}
    fields |= {"prey_x": prey[0] * 256, "prey_y": prey[1] * 256}
    return decode_command(layout.pack("darter_command", fields))


class Cruise:
    def __init__(self, attitude=(0, 0, 0), prey=(31.5, 31.5), mode="intercept"):
        self.flight, self.time_s = Flight(plan_of(mode, fence_m=(10, 10, 10))), 0.0
        self.flight.step(0, enable=False)
        self.fly(2.5, command(prey=prey), attitude)

    def fly(self, seconds, command, attitude, position=(0, 0, -5)):
        inputs = {"position": position, "attitude": attitude, "enable": True, "following": True}
        for _ in range(round(seconds / STEP_S)):
            self.time_s += STEP_S
            self.setpoint = self.flight.step(self.time_s, command=command, gyro=True, **inputs)
        return self

    @property
    def direction(self):
        x, y, z = self.setpoint.velocity
        return math.atan2(y, x), math.atan2(-z, math.hypot(x, y))


@pytest.mark.parametrize("yaw", [0, 2, -3])
def test_avoiding_it_sets_off_level_the_way_it_faces_at_the_guards_speed(yaw):
    cruise = Cruise((0.2, 0.2, yaw), (50, 50), "avoid")
    assert cruise.direction == pytest.approx((yaw, 0), abs=0.01)
    assert np.linalg.norm(cruise.setpoint.velocity) == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize("tilted", [(0, 0, 0), (0.4, -0.3, 3)])
def test_hunting_it_sets_off_along_the_line_of_sight_and_turns_to_face_it(tilted):
    cruise = Cruise(tilted, (31.5 + 0.5 * FOCAL, 31.5 - 0.2 * FOCAL))
    ray = attitude(*tilted[::-1]) @ (1, 0.5, -0.2)
    assert cruise.setpoint.velocity == pytest.approx(1.5 * ray / np.linalg.norm(ray), abs=0.01)
    assert cruise.setpoint.yaw_rate > 1


def test_positive_rates_turn_it_right_and_climb_a_little_ahead_of_time():
    cruise = Cruise(mode="avoid").fly(0.5, command(0.6, 0.4), (0, 0, 0))
    assert cruise.direction == pytest.approx((0.6 * 0.65, 0.4 * 0.575), abs=0.01)
    assert cruise.setpoint.yaw_rate > 0
    assert cruise.fly(0.3, command(), (0, 0, 0)).direction == pytest.approx((0.3, 0.2), abs=0.01)


def test_the_lead_is_limited():
    cruise = Cruise().fly(2, command(-2, 2), (0, 0, 0)).fly(0.5, command(), (0, 0, 0))
    assert cruise.direction == pytest.approx((-math.pi / 4, math.pi / 4), abs=0.01)


def test_a_banked_cameras_rates_are_turned_into_the_worlds_axes():
    """Right side down, the camera's right is partly the world's down."""
    cruise = Cruise().fly(0.5, command(0.6, 0), (0.5, 0, 0)).fly(0.3, command(), (0, 0, 0))
    assert cruise.direction == pytest.approx((0.3 * math.cos(0.5), -0.3 * math.sin(0.5)), abs=0.02)


def test_pitching_to_accelerate_does_not_dive():
    raised = 31.5 - FOCAL * math.tan(0.3)
    cruise = Cruise().fly(0.5, command(prey=(31.5, raised)), (0, -0.3, 0))
    assert cruise.direction == pytest.approx((0, 0), abs=0.01)


def test_a_position_that_is_not_finite_has_not_arrived():
    cruise = Cruise().fly(0.1, command(), (0, 0, 0), position=(0, math.nan, -5))
    assert cruise.setpoint[:4] == ((0, 0, 0), 0, "hover", "stale_position")


def test_a_plan_beyond_the_limits_is_refused():
    with pytest.raises(InputError, match="beyond the guard's limits"):
        Flight(altered(plan_of(), speed=4 * ONE))
