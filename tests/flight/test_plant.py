import numpy as np
import pytest

from darter import Config, Controller, layout
from darter._core import decode_command
from darter.errors import InputError
from darter.flight.plant import GuardedQuadrotor, Plant
from darter.flight.quadrotor import Quadrotor
from darter.sim import World
from darter.sim.geometry import attitude
from flight.rig import ONE

pytest.importorskip("rotorpy")

NANO = Config.preset("nano-drone")


class Blind:
    def reset(self):
        pass

    def step(self, frame, gyro=None, dt=None):
        return decode_command(layout.pack("darter_command", {}))


def flown(config, pilot, trials):
    plant, world = Plant(), World(config)
    return [plant.fly(world.trial(5, index), pilot) for index in range(trials)], plant.summary()


@pytest.mark.parametrize(
    ("velocity", "tilt"), [((0.5, 0, 0), (0, -1)), ((0, 0.5, 0), (1, 0))], ids=["forward", "right"]
)
def test_it_leans_the_way_it_is_sent(velocity, tilt):
    quadrotor = Quadrotor()
    for _ in range(30):
        quadrotor.fly(velocity, 0, 0.005)
    assert np.sign(np.round(quadrotor.attitude[:2], 1)).tolist() == list(tilt)
    assert quadrotor.position @ velocity > 0


def test_body_rates_add_up_to_the_attitude_and_the_cheap_solver_agrees_with_the_default():
    quick, exact, rotation = Quadrotor(), Quadrotor("RK45"), np.eye(3)
    for _ in range(200):
        for quadrotor in (quick, exact):
            quadrotor.fly((0.6, 0.3, -0.4), 1.5, 0.005)
        roll, pitch, yaw = quick.body_rate * 0.005
        rotation = rotation @ attitude(yaw, pitch, roll)
    assert quick.position == pytest.approx(exact.position, abs=2e-4)
    assert quick.position == pytest.approx(np.multiply((0.6, 0.3, -0.4), 0.86), abs=0.02)
    assert quick.attitude[2] == pytest.approx(1.5 * 0.82, abs=0.03)
    assert rotation == pytest.approx(attitude(*quick.attitude[::-1]), abs=0.01)


def test_it_reaches_balls_from_pixels_and_a_blind_pilot_stays_put():
    outcomes, summary = flown(NANO, Controller(NANO), 4)
    assert sum(outcome.caught for outcome in outcomes) >= 3
    assert summary["fence_crossings"] == 0
    _, summary = flown(NANO.with_settings(["scene.duration_s=2"]), Blind(), 1)
    assert summary["top_speed_mps"] < 1e-6


def test_it_dodges_what_a_blind_pilot_hits():
    config = NANO.updated({"mode": "avoid"})
    assert all(outcome.caught for outcome in flown(config, Blind(), 3)[0])
    # About one course in twenty fails, and which one varies with the machine's rounding.
    assert sum(outcome.success for outcome in flown(config, Controller(config), 12)[0]) >= 9


@pytest.mark.parametrize("speed", [1.5, 3])
def test_a_brain_that_charges_the_fence_is_stopped_short(speed):
    guard = {"simulate_fence": True, "speed_mps": speed, "fence_m": (3 * speed, 3, 2)}
    vehicle = GuardedQuadrotor(NANO.updated({"guard": guard, "body": {"speed_mps": speed}}))
    vehicle.arm()
    fields = {"tracking": 1, "pitch_rate": ONE / 10, "prey_x": 31.5 * 256, "prey_y": 31.5 * 256}
    for _ in range(700):
        vehicle.advance(decode_command(layout.pack("darter_command", fields)), True)
    assert 0.15 < vehicle.fence_room_m < 0.3


def test_a_vehicle_far_later_than_configured_is_counted_as_crossing():
    guard = {"simulate_fence": True, "response_s": 0.1, "margin_m": 0.1, "acceleration_mps2": 6}
    config = NANO.updated({"guard": guard, "body": {"delay_s": 0.5}, "prey": {"range_m": 3}})
    assert flown(config.with_settings(["scene.duration_s=2.5"]), Controller(config), 1)[1][
        "fence_crossings"
    ]


def test_it_needs_a_gyro():
    with pytest.raises(InputError, match="gyro"):
        flown(NANO.with_settings(["gyro.present=false"]), Blind(), 1)
