"""The PX4Flow's image in the emulator, between modelled sensors and pymavlink."""

import cv2
import numpy as np
import pytest

from darter import Config
from darter.build.firmware import build_firmware
from darter.controller import tables_for
from darter.errors import InputError
from darter.flight.px4flow import sensor_settings
from darter.hil.emulator import open_image
from flight.autopilot import FAMILIES, Autopilot

CONFIG = Config.preset("nano-drone").updated({"guard": {"fence_m": (10, 10, 4)}})
STEP_S = 0.01
STILL = (0, 0, 0, 0)


class Bench:
    """A dark ball on grey, at a place on the sensor's 752×480 array."""

    def __init__(self, family="px4", config=CONFIG):
        self.firmware = build_firmware("px4flow", tables_for(config), config)
        self.port = open_image(self.firmware.board, self.firmware.image)
        self.chip, self.autopilot = self.port.chip, Autopilot(family)
        self.chip.camera.scene = self.scene
        self.ball, self.ball_speed = np.array([376.0, 240.0]), np.zeros(2)
        self.exposures_s, self.epoch_s = [], self.chip.now

    def scene(self, time_s):
        self.exposures_s.append(time_s)
        self.ball += self.ball_speed / 200
        picture = np.full((240, 376), 150, np.uint8)
        centre = np.rint(self.ball * 8).astype(int).tolist()
        return cv2.circle(picture, centre, 3 * 16, 20, -1, cv2.LINE_AA, shift=4)

    def run(self, seconds):
        autopilot, start_s = self.autopilot, self.autopilot.time_s
        for _ in range(round(seconds / STEP_S)):
            self.port.write(autopilot.advance(STEP_S))
            self.chip.idle(self.epoch_s + autopilot.time_s - self.chip.now)
            autopilot.receive(self.port.read(self.port.in_waiting))
        return start_s

    def hand_over(self):
        self.run(1.25)
        self.autopilot.switch(True)
        self.autopilot.mode = self.autopilot.guided
        self.run(0.65)
        return self.autopilot

    def memory(self, name):
        [symbol] = [symbol for symbol in self.firmware.elf.symbols if symbol.name == name]
        return self.chip.machine.read(symbol.address, symbol.bytes)


@pytest.mark.parametrize("family", FAMILIES)
def test_it_chases_a_ball_at_200_frames_a_second_and_stops_when_told(family):
    bench = Bench(family)
    autopilot = bench.hand_over()
    assert autopilot.notices[-1] == "darter flying"
    bench.ball_speed[:] = 60, -60  # right and up
    bench.run(0.4)
    north, east, down, yaw_rate = autopilot.setpoints()[-1]
    assert north > 0.5 and east > 0.1 and down < -0.1 and yaw_rate > 0
    assert np.diff(bench.exposures_s) == pytest.approx(0.005, rel=1e-3)
    autopilot.switch(False)
    released_s = bench.run(0.1)
    assert set(autopilot.setpoints(released_s + 0.045)) == {STILL}
    assert autopilot.notices[-1] == "darter hover: no enable"


@pytest.mark.parametrize("rate", [(0.3, 0, 0), (0, 0.3, 0)], ids=["yaw", "pitch"])
def test_the_gyro_accounts_for_the_pictures_own_motion(rate):
    """The makers' firmware has the picture move right at the chip's rate about x, and down at
    its rate about y. A ball that moves only for that reason is on a steady bearing."""
    bench = Bench()
    autopilot = bench.hand_over()
    bench.chip.gyro.rate = lambda time_s: rate
    bench.ball_speed[:] = np.multiply(rate[:2], CONFIG.camera.focal_px * 480 / 64)
    bench.run(0.4)
    north, east, down, _ = autopilot.setpoints()[-1]
    assert north > 0.8 and abs(east) < 0.1 and abs(down) < 0.1


@pytest.mark.parametrize(("sensor", "reason"), [("camera", "frame"), ("gyro", "gyro")])
def test_a_sensor_that_dies_stops_it_within_100_ms(sensor, reason):
    bench = Bench()
    autopilot = bench.hand_over()
    assert autopilot.setpoints()[-1] != STILL
    getattr(bench.chip, sensor).alive = False
    died_s = bench.run(0.2)
    assert set(autopilot.setpoints(died_s + 0.095)) == {STILL}
    assert autopilot.notices[-1] == f"darter hover: stale {reason}"


def test_without_a_camera_it_says_so_and_never_arms():
    bench = Bench()
    bench.chip.camera.alive = False
    bench.chip.reset()
    assert bench.hand_over().notices[-1] == "darter arming: stale frame"


def test_a_gyro_that_was_never_still_is_not_trusted():
    bench = Bench()
    bench.chip.gyro.rate = lambda time_s: (0.1 * np.sin(9 * time_s), 0, 0)
    assert bench.hand_over().notices[-1] == "darter arming: stale gyro"


def test_after_a_restart_in_flight_it_stays_silent_though_the_switch_is_on():
    bench = Bench()
    autopilot = bench.hand_over()
    bench.chip.reset()
    bench.port.reset_input_buffer()
    assert autopilot.setpoints(bench.run(1.8)) == []


@pytest.mark.parametrize("size", [(64, 64), (80, 45)])
def test_a_frame_is_the_area_mean_of_the_sensors_middle(size):
    camera = {"width": size[0], "height": size[1]}
    bench = Bench(config=CONFIG.updated({"camera": camera}))
    scene = np.random.default_rng(0).integers(0, 256, (120, 188), np.uint8)
    bench.chip.camera.scene = lambda time_s: scene
    bench.run(0.05)
    settings = sensor_settings(CONFIG.updated({"camera": camera}).camera)
    rows, columns = settings["ROWS"], settings["COLUMNS"]
    window = scene[60 - rows // 2 : 60 + rows // 2, 94 - columns // 2 : 94 + columns // 2]
    expected = cv2.resize(window.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    frame = np.frombuffer(bench.memory("frame"), np.uint8).reshape(expected.shape)
    assert frame == pytest.approx(expected, abs=0.51)


def test_a_rate_beyond_the_sensor_is_refused():
    with pytest.raises(InputError, match="at most 209 frames/s"):
        sensor_settings(CONFIG.updated({"camera": {"fps": 250}}).camera)
