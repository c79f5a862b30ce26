import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from darter import Config, Controller
from darter.sim import World
from dragonfly.scenes import STILL, draw, sky, spot, texture, watch


def controller_with(*settings):
    return Controller(Config().with_settings(settings))


@pytest.fixture
def controller():
    return controller_with()


def drifting(i):
    return [(24 + 0.15 * i, 36 - 0.05 * i)]


@settings(max_examples=25)
@given(
    st.sampled_from([(21, 21), (33, 27), (64, 64), (160, 120)]),
    st.floats(0.2, 0.8),
    st.floats(0.2, 0.8),
)
def test_still_prey_on_sky_is_located_to_a_fraction_of_a_pixel(size, across, down):
    controller = controller_with(f"camera.width={size[0]}", f"camera.height={size[1]}")
    place = (across * (size[0] - 1), down * (size[1] - 1))
    shaded = sky(*size) + np.linspace(-25, 25, size[1])[:, None]
    last = watch(controller, shaded, lambda i: [place], 20)[-1]
    assert last.prey == pytest.approx(place, abs=0.2)


@pytest.mark.parametrize("contrast", [-60, 60])
@pytest.mark.parametrize("gyro", [STILL, None])
def test_dark_and_bright_prey_are_followed_through_clutter(controller, contrast, gyro):
    commands = watch(controller, texture(), drifting, 80, gyro, contrast=contrast)
    for i in range(50, 80):
        assert commands[i].prey == pytest.approx(drifting(i)[0], abs=0.8)


def test_polarity_can_be_restricted():
    dark_only = controller_with("brain.polarity=dark")
    assert not any(c.tracking for c in watch(dark_only, sky(grey=100), drifting, 30, contrast=60))


@pytest.mark.parametrize("radius", [0.4, 2, 5])
def test_prey_of_any_size_is_found(controller, radius):
    frame = draw(sky(), [(30.4, 33.7)], radius)
    last = controller.run(np.array([frame] * 25), np.zeros((25, 3)))[-1]
    assert last.prey == pytest.approx((30.4, 33.7), abs=0.4)


@pytest.mark.parametrize("background", [sky(), texture(), sky(grey=0), sky(grey=255)])
def test_no_prey_means_no_tracking_and_no_turn(controller, background):
    for command in watch(controller, background, lambda i: [], 200):
        assert (command.tracking, command.prey) == (False, None)
        assert (command.yaw_rate, command.pitch_rate) == (0, 0)


@pytest.mark.parametrize("background", ["sky", "clutter"])
@pytest.mark.parametrize("rate", [0, 0.5, 4])
def test_a_turning_eye_rarely_imagines_prey(background, rate):
    config = Config().with_settings(
        [f"scene.background={background}", "prey.kind=none", "prey.range_m=3"]
    )
    world, controller, tracked = World(config), Controller(config), []
    for index in range(12):
        trial = world.trial(11, index)
        controller.reset()
        for _ in range(120):
            tracked.append(controller.step(*trial.sense()).tracking)
            trial.advance(rate * np.cos(index), rate * np.sin(index))
    assert np.mean(tracked) < 0.01


def test_dead_pixels_are_not_prey(controller):
    for i in range(100):
        frame = spot(sky(), [], seed=i)
        frame[20, 30], frame[40, 25] = 0, 255
        assert not controller.step(frame, (0, 0, 0.5 * (i > 50))).tracking


def test_flicker_and_exposure_do_not_hide_prey_or_fake_it(controller):
    def lit(places, i):
        gain = (1 + 0.1 * np.sin(2.4 * i)) * (0.9 if i < 40 else 0.6)
        return controller.step(spot(texture() * gain, places, -60 * gain, seed=i), STILL)

    assert not any(lit([], i).tracking for i in range(80))
    controller.reset()
    last = [lit(drifting(i), i) for i in range(80)][-1]
    assert last.prey == pytest.approx(drifting(79)[0], abs=0.5)


def test_attention_coasts_through_an_occlusion_and_then_gives_up(controller):
    commands = watch(
        controller, sky(), lambda i: [] if 60 <= i < 68 or i >= 90 else drifting(i), 140
    )
    assert all(command.tracking for command in commands[20:90])
    assert commands[67].prey == pytest.approx(drifting(67)[0], abs=1)
    assert commands[89].prey == pytest.approx(drifting(89)[0], abs=0.2)
    assert (commands[-1].tracking, commands[-1].yaw_rate) == (False, 0)


def test_attention_ignores_a_stronger_newcomer(controller):
    commands = watch(controller, sky(), lambda i: drifting(i) + [(40, 22)] * 2 * (i > 25), 70)
    assert commands[-1].prey == pytest.approx(drifting(69)[0], abs=0.2)


def test_a_long_gap_starts_afresh(controller):
    watch(controller, sky(), drifting, 30)
    assert not controller.step(spot(sky(), drifting(30)), STILL, dt=1.0).tracking


def test_the_real_clip_is_followed_through_its_pan(shared_data):
    controller = controller_with("camera.width=160", "camera.height=90", "camera.fps=60")
    video = cv2.VideoCapture(str(shared_data / "video" / "swinging_object.mp4"))
    places = []
    while (picture := video.read()[1]) is not None:
        grey = cv2.resize(
            cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), (160, 90), interpolation=cv2.INTER_AREA
        )
        places.append(controller.step(grey).prey)
    for frame, label in {20: (378, 88), 48: (250, 120), 100: (43, 97)}.items():
        assert places[frame] == pytest.approx((np.array(label) - 1) / 3, abs=2.5)


def test_soft_cloud_is_not_prey(controller):
    cloud = 180 + cv2.resize(
        np.random.default_rng(2).normal(0, 6, (8, 8)), (64, 64), interpolation=cv2.INTER_CUBIC
    )
    assert np.mean([c.tracking for c in watch(controller, cloud, lambda i: [], 400)]) < 0.01
    assert watch(controller, cloud, drifting, 60)[-1].prey == pytest.approx(
        drifting(59)[0], abs=0.3
    )
