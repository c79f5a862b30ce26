"""`darter fly`: real cflib, a mock vehicle on loopback, a made-up camera and scripted keys."""

import csv
import os
import signal
from contextlib import contextmanager, nullcontext

import cv2
import numpy as np
import pytest

from darter import Config
from darter.controller import tables_for
from darter.errors import RunError
from darter.flight import crazyflie, keyboard, laptop, preflight, session
from darter.flight.crazyflie import Spin
from darter.flight.session import mean_rate
from darter.hil.log import Log
from darter.hil.sources.base import Sample, Source
from flight.mock_crazyflie import CAN_BE_ARMED, MockCrazyflie, wait_for

pytest.importorskip("cflib")
prompt_input = pytest.importorskip("prompt_toolkit.input")

GUARD = {"takeoff_m": 0.3, "margin_m": 0.1, "hover_s": 0.1, "fence_m": (6, 6, 1)}
CONFIG = Config.preset("nano-drone").updated({"guard": GUARD, "camera": {"fps": 100}})


class Lab:
    """`script` is called with the lab whenever the keyboard is read, and gives the keys typed.

    The lab is also everyone's clock, which waits for telemetry, so a busy machine stalls nothing.
    """

    def __init__(self, mock, pipe, log):
        self.mock, self.pipe, self.log = mock, pipe, log
        self.said, self.picture, self.script = [], "live", None
        self.flying_s, self.vehicle, self.now_s = None, None, 1.0

    def perf_counter(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds
        streams = self.vehicle.poses, self.vehicle.spins
        wait_for(lambda: all(s and s[-1].time_s > self.now_s - 0.015 for s in streams))

    @contextmanager
    def connect(self, uri):
        with crazyflie.connect(uri) as self.vehicle:
            yield self.vehicle

    def frames(self):
        noise = np.random.default_rng(0)
        for number in range(10**6):
            self.sleep(0.01)
            if self.picture == "unplugged":
                raise RunError("the camera was unplugged")
            if self.picture == "live":
                frame = noise.integers(148, 152, (64, 64), np.uint8)
                cv2.circle(frame, (32, 32), 1, 20, -1)
            yield Sample(number, number / 100, frame.tobytes(), captured_s=self.now_s)

    def read(self):
        if self.flying_s is None and any(line.startswith("flying") for line in self.said):
            self.flying_s = self.now_s
        under_way = self.flying_s and self.now_s > self.flying_s + 0.2
        self.pipe.send_text((self.script(self) or "") if under_way else " ")
        return keyboard.Keyboard(self.pipe).read()

    def fly(self, script, **options):
        self.script = script
        arguments = self.mock.uri, "camera:0", self.log, self.said.append
        return laptop.fly(CONFIG, tables_for(CONFIG), *arguments, **options)

    @property
    def states(self):
        with (self.log / "flight.csv").open() as file:
            states = [row["state"] for row in csv.DictReader(file)]
        return list(dict.fromkeys(states[states.index("takeoff") :]))


@pytest.fixture
def lab(monkeypatch, tmp_path):
    with MockCrazyflie() as mock, prompt_input.create_pipe_input() as pipe:
        lab = Lab(mock, pipe, tmp_path / "log")
        mock.clock = lab
        for module in (crazyflie, preflight, session):
            monkeypatch.setattr(module, "time", lab)
        monkeypatch.setattr(preflight, "LISTEN_S", 0.3)
        monkeypatch.setattr(laptop, "connect", lab.connect)
        monkeypatch.setattr(keyboard, "open_keyboard", lambda: nullcontext(lab))
        monkeypatch.setattr(
            laptop, "open_source", lambda *_: nullcontext(Source(lab.frames(), 100))
        )
        yield lab


def assert_landed(lab):
    assert lab.states[-3:] == ["hover", "landing", "disarmed"]
    assert lab.mock.values["stateEstimate.z"] < 0.06
    assert lab.mock.orders[-3:] == ["stop", "disarm", "notify"]


def test_a_whole_flight_is_flown_and_logged(lab):
    lab.mock.values["supervisor.info"] = CAN_BE_ARMED  # a brushless model
    result = lab.fly(lambda lab: "")
    assert (result["flew"], result["reason"]) == (True, "no_enable")
    assert lab.states[:3] == ["takeoff", "watching", "flying"]
    assert_landed(lab)
    assert lab.mock.orders[0] == "arm"
    assert max(setpoint[0] for setpoint in lab.mock.setpoints) > 0.4
    assert len(Log(lab.log).records) == result["frames"] > 100


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (lambda lab: setattr(lab, "picture", "frozen"), "stale_frame"),
        (lambda lab: lab.mock.values.update({"pm.state": 3}), "battery_low"),
        (lambda lab: os.kill(os.getpid(), signal.SIGTERM), "interrupted"),
    ],
    ids=["frozen picture", "low battery", "SIGTERM"],
)
def test_mishaps_land_it_though_the_key_is_held(lab, mishap, reason):
    assert lab.fly(lambda lab: mishap(lab) or " ")["reason"] == reason
    assert_landed(lab)


def test_an_error_is_raised_only_after_the_landing(lab):
    with pytest.raises(RunError, match="unplugged"):
        lab.fly(lambda lab: setattr(lab, "picture", "unplugged") or " ")
    assert_landed(lab)


def test_the_arrows_overrule_the_brain(lab):
    result = lab.fly(lambda lab: "\x1b[D" * (lab.now_s < lab.flying_s + 0.5))
    assert (result["reason"], lab.states[3]) == ("pilot", "manual")
    assert max(setpoint[1] for setpoint in lab.mock.setpoints) == pytest.approx(0.5, abs=0.02)
    assert_landed(lab)


def test_backspace_cuts_the_motors_at_once(lab):
    assert lab.fly(lambda lab: "\x7f")["reason"] == "motors_cut"
    assert (lab.states[-1], lab.mock.orders[0]) == ("flying", "stop")


def test_a_dry_run_sends_nothing(lab):
    lab.mock.values |= {"stateEstimate.z": 0.5}  # held in a hand

    def put_down(lab):
        lab.mock.values["stateEstimate.z"] = 0

    assert lab.fly(put_down, dry_run=True)["flew"]
    assert (lab.mock.setpoints, lab.mock.orders) == ([], [])
    assert any("would fly" in line for line in lab.said)


def test_each_failed_check_is_named_and_nothing_moves(lab):
    lab.mock.values |= {"pm.vbat": 3.5, "supervisor.info": 0, "gyro.z": 30}
    lab.mock.values |= {"stateEstimate.y": 4, "stateEstimate.z": 1, "stateEstimate.roll": 30}
    lab.mock.setpoint = (0.5, 0, 0, 0)  # an estimate that drifts
    with pytest.raises(RunError) as refusal:
        lab.fly(None)
    failed = ["inside the fence", "on the floor", "level", "settled", "still", "battery", "superv"]
    assert [name for name in failed if name not in str(refusal.value)] == []
    assert (lab.mock.setpoints, lab.mock.orders, lab.log.exists()) == ([], [], False)


def test_the_command_checks_without_an_operator(lab, darter):
    result = darter("fly", "--link", lab.mock.uri, "--source", "camera:0", "--check")
    assert (result["ready"], len(result["checks"])) == (True, 11)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "body.speed_mps=3.5"], "limit of 3 m/s"),
        (["--set", "guard.fence_m=[3, 11, 2]"], "limit of 10 m"),
        ([], "--source camera:N"),
        (["--source", "sim"], "live pictures"),
        (["--source", "camera:0"], "needs an operator"),
    ],
)
def test_the_command_refuses_before_it_opens_anything(refusal, tmp_path, arguments, message):
    with MockCrazyflie() as mock:
        assert message in refusal("fly", "--link", mock.uri, "--log", tmp_path, *arguments)
        assert not hasattr(mock, "peer")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", {}),
        ("  ", {"enable": True}),
        (" x ", {"enable": False}),
        ("W", {"enable": False, "sticks": (0, 0, -1, 0)}),
        ("\x1b[A", {"enable": False, "sticks": (1, 0, 0, 0)}),
        ("\x03", {"enable": False, "quit": True}),
    ],
)
def test_keys(text, expected):
    with prompt_input.create_pipe_input() as pipe:
        pipe.send_text(text)
        assert keyboard.Keyboard(pipe).read() == keyboard.Orders(**expected)


def test_the_gyro_is_averaged_over_the_frames_own_interval():
    spins = [Spin(time_s / 100, (time_s, 0, -2 * time_s)) for time_s in range(10)]
    assert mean_rate(spins, 0.02, 0.05) == pytest.approx((3.5, 0, -7))
    assert mean_rate(spins, 0.1, 0.2) == (9, 0, -18)
