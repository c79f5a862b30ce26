import ctypes
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flight.rig import ONE

vectors = st.tuples(*[st.integers(-(2**29), 2**29) | st.integers(-300, 300)] * 3)


def test_sine_cosine_and_wrap(native):
    for angle in [*range(-7 * ONE, 7 * ONE, 499), 1000 * ONE]:
        assert native.darter_sin(angle) / ONE == pytest.approx(math.sin(angle / ONE), abs=2e-4)
        assert native.darter_cos(angle) / ONE == pytest.approx(math.cos(angle / ONE), abs=2e-4)
        wrapped = math.remainder(angle / ONE, math.tau)
        assert native.darter_wrap(angle) / ONE == pytest.approx(wrapped, abs=1e-4)


@pytest.mark.parametrize("size", [2000, ONE, 2**30])
def test_arctangent(native, size):
    for angle in np.linspace(-3.14, 3.14, 500):
        y, x = int(size * math.sin(angle)), int(size * math.cos(angle))
        assert native.darter_atan2(y, x) / ONE == pytest.approx(math.atan2(y, x), abs=2e-3)
    assert native.darter_atan2(0, 0) == 0


@given(vectors)
def test_a_length_is_never_short(native, vector):
    length = native.darter_length((ctypes.c_int32 * 3)(*vector))
    assert math.hypot(*vector) <= length <= math.hypot(*vector) * 1.00025 + 1


@given(vectors, st.integers(0, 3 * ONE))
def test_shortening_keeps_the_direction_and_meets_the_cap(native, vector, most):
    shortened = (ctypes.c_int32 * 3)(*vector)
    native.darter_shorten(shortened, most)
    length = math.hypot(*vector)
    assert math.hypot(*shortened) <= most
    expected = np.multiply(vector, min(1, most / max(length, 1)))
    assert list(shortened) == pytest.approx(expected, abs=2 + most / 2000)
