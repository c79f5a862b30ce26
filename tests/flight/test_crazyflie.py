"""The real cflib, against a mock vehicle on loopback."""

import math

import pytest
from scipy.spatial.transform import Rotation

from darter.errors import InputError, RunError
from darter.flight import crazyflie
from darter.flight._flight import Setpoint
from darter.sim.geometry import attitude
from flight.mock_crazyflie import MockCrazyflie, wait_for

pytest.importorskip("cflib")


def test_telemetry_arrives_in_darters_axes():
    """The firmware's Euler angles are those of its quaternion, with the pitch negated."""
    body_to_world = Rotation.from_euler("ZYX", (40, 25, 10), degrees=True).as_matrix()
    estimate = {"x": 1, "y": 2, "z": 3, "roll": 10, "pitch": -25, "yaw": 40}
    with MockCrazyflie() as mock:
        mock.values |= {f"stateEstimate.{name}": value for name, value in estimate.items()}
        mock.values |= {"gyro.x": 180, "gyro.y": 90, "gyro.z": 45}
        with crazyflie.connect(mock.uri) as vehicle:
            wait_for(lambda: vehicle.poses and vehicle.spins and vehicle.healths)
    flip = Rotation.from_euler("x", math.pi).as_matrix()
    assert vehicle.poses[-1].position == pytest.approx(flip @ (1, 2, 3))
    ours = attitude(*vehicle.poses[-1].attitude[::-1])
    assert ours == pytest.approx(flip @ body_to_world @ flip)
    assert vehicle.spins[-1].rate == pytest.approx(flip @ (1, 0.5, 0.25) * math.pi)
    assert (mock.setpoints, mock.orders) == ([], [])


@pytest.mark.filterwarnings("ignore:Using legacy")
@pytest.mark.parametrize("protocol", [8, 12], ids=["legacy yaw sign", "current"])
def test_right_and_down_reach_the_firmware_as_negative(protocol):
    with MockCrazyflie(protocol) as mock, crazyflie.connect(mock.uri) as vehicle:
        vehicle.follow(Setpoint((0.5, 0.25, 0.125), math.pi / 2, "flying", "none", True))
        wait_for(lambda: mock.setpoints)
    assert mock.setpoints[0] == pytest.approx((0.5, -0.25, -0.125, -90))


def test_silence_is_reported(monkeypatch):
    monkeypatch.setattr(crazyflie, "ANSWER_S", 0.1)
    with MockCrazyflie() as mock:
        mock.silent = True
        with pytest.raises(RunError, match="no Crazyflie answers"), crazyflie.connect(mock.uri):
            pass


def test_old_firmware_is_named():
    with MockCrazyflie() as mock:
        del mock.values["supervisor.info"]
        with pytest.raises(RunError, match=r"supervisor\.info"), crazyflie.connect(mock.uri):
            pass


def test_a_link_that_is_no_uri_is_refused():
    with pytest.raises(InputError, match="radio://"), crazyflie.connect("crazyflie"):
        pass
