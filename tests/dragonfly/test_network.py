import ctypes
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

from darter import Config, layout
from darter.brains.dragonfly import Network, make_tables, network

CAMERA = Config().camera
REFERENCE = Network.for_camera(CAMERA)
EDGE = CAMERA.width / 2 / CAMERA.focal_px
places = st.tuples(st.floats(-EDGE, EDGE), st.floats(-EDGE, EDGE))


def test_factored_and_dense_outputs_agree():
    weights = REFERENCE.dense_weights()
    assert weights.shape == (441, 194_481)
    for prey, fovea in np.random.default_rng(0).uniform(-EDGE, EDGE, (5, 2, 2)):
        factored, dense = REFERENCE.step(prey, fovea), REFERENCE.step_dense(prey, fovea, weights)
        assert factored.hidden.size == 194_481
        assert factored.motor.max() > 0.5
        assert np.abs(factored.motor - dense.motor).max() < 1e-5
        assert np.abs(factored.turn - dense.turn).max() < 1e-5


def test_weights_are_the_published_integral():
    def integral(a, b, c):
        def integrand(y, z):
            inputs = network.bell([a - z - y, b - y], network.INPUT_WIDTH).prod()
            return inputs * network.bell(c - z, network.MOTOR_WIDTH)

        y, z = np.meshgrid(*[np.linspace(-12, 12, 97)] * 2)
        values = np.vectorize(integrand)(y, z)
        return integrate.trapezoid(integrate.trapezoid(values))

    cases = [(0, 0, 0), (3, 1, 0), (-1, 2, -2), (4, -1, 2)]
    ratios = [integral(a, b, c) / network.weight(a - b - c) for a, b, c in cases]
    assert ratios == pytest.approx([ratios[0]] * len(cases), rel=1e-6)


@given(places, places)
def test_the_turn_brings_the_prey_to_the_fovea(prey, fovea):
    shift = REFERENCE.step(prey, fovea).shift
    assert shift == pytest.approx(np.subtract(prey, fovea), abs=0.05 * REFERENCE.spacing)


class Point(ctypes.Structure):
    _fields_ = (("x", ctypes.c_int32), ("y", ctypes.c_int32))


class Turn(ctypes.Structure):
    _fields_ = (("shift", Point), ("angle", Point))


@pytest.fixture(scope="module")
def network_step(tmp_path_factory):
    core, library = layout.FIRMWARE / "core", tmp_path_factory.mktemp("network") / "network.so"
    sources = [core / "fixed.c", core / "brains/dragonfly/network.c"]
    subprocess.run(
        ["cc", "-O2", "-shared", "-fPIC", f"-I{core}", *sources, "-o", library], check=True
    )
    step = ctypes.CDLL(str(library)).darter_network_step
    step.argtypes, step.restype = (ctypes.c_char_p, Point, Point), Turn
    return step


@pytest.mark.parametrize("fov_deg", [30, 100, 140])
def test_quantized_turns_are_within_a_tenth_of_a_degree(network_step, fov_deg):
    config = Config().updated({"camera": {"fov_deg": fov_deg}})
    reference = Network.for_camera(config.camera)
    weights = layout.unpack("darter_dragonfly_tables", make_tables(config).body)[
        "network"
    ].tobytes()
    one, edge = layout.constant("DARTER_SCREEN_ONE"), np.tan(np.radians(fov_deg / 2))
    worst = 0
    count = 10_000 if fov_deg == 100 else 1000
    for prey, fovea in np.random.default_rng(1).uniform(-edge, edge, (count, 2, 2)):
        points = (Point(round(x * one), round(y * one)) for x, y in (prey, fovea))
        angle = network_step(weights, *points).angle
        turn = np.array([angle.x, angle.y]) / layout.constant("DARTER_RADIAN")
        worst = max(worst, np.abs(turn - reference.step(prey, fovea).turn).max())
    assert np.degrees(worst) < 0.1
