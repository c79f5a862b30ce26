import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from darter import Config, InputError
from darter.sim import World
from darter.sim.geometry import attitude
from darter.sim.paths import made_up_path


def world_with(*settings, preset="dragonfly"):
    return World(Config.preset(preset).with_settings(settings))


@given(st.integers(0, 10**6))
def test_starts_are_those_of_the_standard_trial(index):
    path = world_with().trial(0, index).spheres[:, 0, :3]
    distance, velocity = np.linalg.norm(path[0]), (path[1] - path[0]) * 200
    assert 0.6 <= distance <= 1.5
    assert path[0, 0] / distance >= np.cos(np.radians(20))
    assert 0.5 <= np.linalg.norm(velocity) <= 1.5
    assert np.linalg.norm(np.cross(path[0] / distance, velocity)) <= 2.5 * np.sin(np.radians(40))


def test_prey_turns_at_the_stated_rates():
    def turn_rates(kind):
        path = made_up_path(kind, np.random.default_rng(0), 1.0, np.arange(40_000) / 200)
        return np.linalg.norm(np.diff(path, 2, axis=0), axis=1) * 200**2

    assert turn_rates("straight").max() < 1e-4
    assert 0.3 <= turn_rates("curved").min() <= turn_rates("curved").max() <= 1
    assert np.sqrt(np.mean(turn_rates("random") ** 2) / 2) == pytest.approx(1.5, rel=0.07)


@pytest.mark.parametrize("diameter", [0.02, 0.2])
@pytest.mark.parametrize("index", range(3))
def test_prey_is_drawn_where_it_is_and_as_large(diameter, index):
    settings = ("camera.noise=0", f"prey.diameter_m={diameter}", "prey.range_m=0.7")
    trial = world_with(*settings).trial(0, index)
    empty = world_with(*settings, "prey.kind=none").trial(0, index).sense()[0].astype(float)
    cover = (empty - trial.sense()[0]) / (empty - 20)
    rows, columns = np.indices(cover.shape)
    centre = np.array([(columns * cover).sum(), (rows * cover).sum()]) / cover.sum()
    assert centre == pytest.approx(trial.images()[0], abs=0.25)
    secant = 0.7 / trial.spheres[0, 0, 0]
    area = np.pi * (trial.config.camera.focal_px * diameter / 2 / 0.7) ** 2 * secant**3
    assert cover.sum() == pytest.approx(area, rel=0.1)


def test_noise_has_the_stated_size():
    trial = world_with("prey.kind=none").trial(0, 0)
    first = trial.sense()[0].astype(float)
    trial.advance(0, 0)
    assert np.std(trial.sense()[0] - first) / np.sqrt(2) == pytest.approx(2, rel=0.05)


def test_the_body_is_held_then_late_then_slow_and_limited():
    trial = world_with("gyro.noise=0", "gyro.bias=0", preset="nano-drone").trial(0, 0)
    rates = []
    for step in range(200):
        trial.advance(10.0 * (step >= 40), 0)
        rates.append(trial.sense()[1][2])
        assert trial.body.pose[3].any() == (step >= 20)
    assert np.flatnonzero(rates)[0] == 44
    assert rates[44 + 24] == pytest.approx(3 * (1 - np.exp(-1)), rel=0.02)
    assert rates[-1] == pytest.approx(3, rel=0.01)


@pytest.mark.parametrize(("command", "shift"), [((2, 0), (-1, 0)), ((0, 2), (0, 1))])
def test_turning_right_or_up_moves_the_scene_left_or_down(command, shift):
    settings = ("scene.background=clutter", "scene.watch_s=0", "body.delay_s=0", "body.lag_s=0")
    trial = world_with(*settings, "camera.fov_deg=30").trial(0, 0)
    before = trial.sense()[0].astype(float)
    trial.advance(*command)
    moved, _ = cv2.phaseCorrelate(
        before, trial.sense()[0].astype(float), cv2.createHanningWindow((64, 64), cv2.CV_64F)
    )
    assert moved == pytest.approx(np.array(shift) * 0.01 * trial.config.camera.focal_px, abs=0.4)


def test_only_walls_give_parallax():
    def change(*settings):
        trial = world_with(
            "scene.background=clutter", "camera.noise=0", "prey.kind=none", *settings
        ).trial(0, 0)
        before = trial.sense()[0].astype(float)
        trial.move((0.5, 0, 0), attitude(0), (0, 0, 0))
        return np.abs(trial.sense()[0] - before).mean()

    assert change() == 0
    assert change("scene.walls_m=3") > 5


def test_a_dropped_frame_lengthens_the_interval():
    trial, total = world_with("camera.drop_rate=0.3").trial(0, 0), 0
    for _ in range(30):
        trial.advance(0, 0)
        total += trial.dt
    assert trial.step > 30
    assert total == pytest.approx(trial.step / 200)


@pytest.mark.parametrize("miss", [0, 1])
@pytest.mark.parametrize("index", range(4))
def test_a_course_passes_at_its_stated_distance(miss, index):
    trial = world_with(f"prey.miss_m={miss}", "prey.catch_m=0.001", preset="dodge").trial(0, index)
    while not trial.done:
        trial.advance(0, 0)
    assert trial.outcome.closest_m == pytest.approx(miss, abs=0.06 * miss + 1e-6)


def test_impossible_worlds_are_explained(tmp_path):
    with pytest.raises(InputError, match="meet this prey"):
        world_with("prey.range_m=50", "scene.duration_s=0.2").trial(0, 0)
    with pytest.raises(InputError, match="no pictures"):
        world_with(f"scene.background={tmp_path}")
    (tmp_path / "room.png").write_text("not a picture")
    with pytest.raises(InputError, match="not a picture"):
        world_with(f"scene.background={tmp_path}").trial(0, 0)
