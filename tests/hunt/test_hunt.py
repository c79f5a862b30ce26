"""Loose floors on few trials. tools/capture_benchmark.py gives the figures."""

import numpy as np
import pytest

from darter import Config, Controller
from darter.hunt import fly, run_trials, wilson_interval
from darter.sim import World


@pytest.mark.parametrize(
    ("arguments", "least"),
    [
        (["--trials", 150], 0.96),
        (["--trials", 90, "--background", "clutter"], 0.7),
        (["--trials", 30, "--preset", "nano-drone"], 0.96),
        (["--trials", 60, "--preset", "distractors"], 0.8),
        (["--trials", 60, "--set", "gyro.present=false"], 0.75),
        (["--trials", 60, "--set", "camera.drop_rate=0.2"], 0.9),
        (["--trials", 60, "--set", "camera.fps=30"], 0.6),
        (["--trials", 20, "--set", "camera.fps=500"], 0.9),
        (["--trials", 20, "--prey", "bead", "--preset", "nano-drone"], 0.5),
        (["--trials", 30, "--preset", "dodge"], 0.96),
    ],
)
def test_success_rates(darter, arguments, least):
    assert darter("hunt", *arguments)["success_rate"] >= least


def test_a_crowd_that_sees_keeps_further_apart_than_a_blind_one(darter):
    seeing = darter("hunt", "--preset", "crowd", "--trials", 5)
    blind = darter("hunt", "--preset", "crowd", "--trials", 5, "--set", "brain.polarity=bright")
    assert blind["turn_rate"] == 0
    assert seeing["success_rate"] > blind["success_rate"] + 0.2


def test_the_quadrotor_gets_a_drones_gains_by_default(darter):
    arguments = ("hunt", "--plant", "quadrotor", "--trials", 1)
    assert darter(*arguments) == darter(*arguments, "--preset", "nano-drone")


def test_a_course_that_clears_is_left_alone(darter):
    assert (
        darter("hunt", "--preset", "dodge", "--set", "prey.miss_m=1", "--trials", 40)["turn_rate"]
        < 0.05
    )


def test_blank_frames_do_no_better_than_flying_straight():
    class Blindfolded(Controller):
        def step(self, frame, gyro=None, dt=None):
            return super().step(np.full_like(frame, 200), gyro, dt)

    world = World(Config())
    for index, outcome in enumerate(run_trials(world, Blindfolded(Config()), 0, range(60))):
        straight = world.trial(0, index)
        while not straight.done:
            straight.advance(0, 0)
        assert outcome == straight.outcome


def test_it_beats_the_baselines_in_clutter(darter):
    def rate(name):
        return darter("hunt", "--background", "clutter", "--controller", name, "--trials", 45)[
            "capture_rate"
        ]

    assert (
        1 - rate("dragonfly")
        < min(1 - rate(name) for name in ("pursuit", "proportional", "paper")) / 2
    )


class TestPublishedOutcomes:
    """One straight prey, at the hunter's own speed."""

    FIXED = (
        "brain.controller=pursuit",
        "brain.gain=1",
        "brain.relax_s=0.001",
        "brain.anticipation=0",
        "brain.urgency=0",
    )

    def flown(self, *settings):
        config = Config.preset("paper").with_settings(settings)
        trial = World(config).trial(0, 0)
        # Dead ahead when the hunter sets off, on a heading that 20° of lead would meet.
        times = np.arange(len(trial.spheres))[:, None] / config.camera.fps - config.scene.watch_s
        heading = np.array([-np.cos(np.radians(20)), np.sin(np.radians(20)), 0])
        trial.spheres[:, 0, :3] = [0.8, 0, 0] + times * config.body.speed_mps * heading
        return fly(trial, Controller(config))

    def test_a_fixed_central_fovea_lets_the_prey_past(self):
        outcome = self.flown(*self.FIXED)
        assert not outcome.caught
        assert outcome.closest_m > 0.03
        assert outcome.turned > np.radians(20)

    def test_a_suitable_fixed_fovea_captures(self):
        assert self.flown(*self.FIXED, "brain.fovea_deg=[-20, 0]").caught

    def test_the_moving_fovea_captures(self):
        assert self.flown("brain.controller=paper").caught


def test_runs_repeat_and_seeds_differ(darter):
    first, again, other = (darter("hunt", "--trials", 5, "--seed", seed) for seed in (3, 3, 4))
    assert first == again != other


def test_an_emulated_board_hunts_as_the_desktop_does(darter, tmp_path):
    desktop = darter("hunt", "--trials", 2)
    board = darter("hunt", "--trials", 2, "--target", "emu:stm32f405", "--log", tmp_path)
    assert board == desktop | {"frames": board["frames"], "mismatches": 0}
    assert len((tmp_path / "commands.csv").read_text().splitlines()) == board["frames"] + 1


@pytest.mark.parametrize(
    ("name", "least"), [("mosquito_swarm.csv", 0.8), ("thrown_balls.tsv", 0.1)]
)
def test_recorded_prey(darter, shared_data, name, least):
    assert (
        darter("hunt", "--prey", shared_data / "tracks" / name, "--trials", 40)["capture_rate"]
        >= least
    )


def test_a_swarm_has_many_prey(shared_data):
    prey = {"file": shared_data / "tracks" / "mosquito_swarm.csv", "swarm": True}
    world = World(Config().updated({"prey": prey}))
    assert max(world.trial(0, index).spheres.shape[1] for index in range(5)) > 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--prey", "wasp"], "wasp"),
        (["--background", "nowhere.png"], "nowhere.png"),
        (["--preset", "dragonfli"], "did you mean 'dragonfly'"),
        (["--trials", 0], "--trials"),
        (["--set", "fps"], "KEY=VALUE"),
        (["--preset", "crowd", "--target", "emu:stm32f405"], "crowd"),
    ],
)
def test_bad_input(refusal, arguments, cause):
    assert cause in refusal("hunt", *arguments)


def test_wilson_interval():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 10)[0] == 0
