import numpy as np
import pytest

from darter import Config, Controller
from dragonfly.scenes import STILL, draw, sky, spot, watch

CONFIG = Config()


def mean_rates(commands):
    return np.mean([(command.yaw_rate, command.pitch_rate) for command in commands], axis=0)


@pytest.mark.parametrize(
    ("velocity", "signs"),
    [((1, 0), (1, 0)), ((-1, 0), (-1, 0)), ((0, 1), (0, -1)), ((0, -1), (0, 1))],
)
def test_it_turns_the_way_the_line_of_sight_drifts(velocity, signs):
    commands = watch(Controller(CONFIG), sky(), lambda i: [31.5 + 0.1 * i * np.array(velocity)], 60)
    rates = mean_rates(commands[25:])
    assert rates / np.abs(rates).max() == pytest.approx(signs, abs=0.1)
    assert np.abs(rates).max() > 1


def test_a_steady_bearing_needs_no_turn_even_off_centre():
    commands = watch(Controller(CONFIG), sky(), lambda i: [(44, 24)], 80)
    assert commands[-1].tracking
    assert mean_rates(commands[25:]) == pytest.approx((0, 0), abs=0.1)


def test_the_gyro_discounts_image_motion_that_the_body_caused():
    def place(i):
        return [(31.5 + CONFIG.camera.focal_px * np.tan(0.3 - i / 200), 31.5)]

    turning = watch(Controller(CONFIG), sky(), place, 80, gyro=(0, 0, 1))
    still = watch(Controller(CONFIG), sky(), place, 80)
    assert abs(mean_rates(turning[25:])[0]) < 0.1
    assert mean_rates(still[25:])[0] < -1


def test_a_turn_begins_within_two_frames_of_a_manoeuvre():
    """The first frame that shows it has the prey 0.15 pixels aside, five times the noise."""
    commands = watch(
        Controller(CONFIG), sky(), lambda i: [(31.5 + 0.15 * max(0, i - 59), 31.5)], 63
    )
    yaw = np.array([command.yaw_rate for command in commands])
    assert yaw[60:].max() > 3 * yaw[25:60].std()


@pytest.mark.parametrize("preset", ["dragonfly", "nano-drone"])
def test_commands_stay_within_the_turn_limit(preset):
    config = Config.preset(preset)
    commands = watch(Controller(config), sky(), lambda i: [(12 + 0.002 * i**2.3,) * 2], 70)
    fastest = max(np.hypot(command.yaw_rate, command.pitch_rate) for command in commands)
    assert 0.95 * config.body.turn_limit < fastest <= config.body.turn_limit


def test_avoid_mode_turns_from_a_growing_image_only():
    controller = Controller(Config.preset("dodge"))
    growing = [draw(sky(), [(35, 31.5)], 0.7 / (1 - i / 50), seed=i) for i in range(36)]
    yaw = [controller.step(frame, STILL, dt=0.02).yaw_rate for frame in growing]
    assert yaw[-1] < -1
    controller.reset()
    steady = [controller.step(spot(sky(), [(35, 31.5)], seed=i), STILL) for i in range(300)]
    assert steady[-1].tracking
    assert not any(command.yaw_rate or command.pitch_rate for command in steady)


@pytest.mark.parametrize("preset", ["dragonfly", "nano-drone"])
@pytest.mark.parametrize("speed", [0, 0.3])
def test_without_a_gyro_it_notices_a_body_that_does_not_turn(preset, speed):
    commands = watch(
        Controller(Config.preset(preset)), sky(), lambda i: [(20 + speed * i, 30)], 90, gyro=None
    )
    for i in range(15, 90):
        assert commands[i].prey == pytest.approx((20 + speed * i, 30), abs=0.6)
    assert (mean_rates(commands[50:])[0] > 1.5) == (speed > 0)
    assert abs(mean_rates(commands[50:])[1]) < 1.5
