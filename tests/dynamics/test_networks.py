"""The observer and the process, each alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from darter.dynamics import process
from darter.dynamics.observer import Observer, choose_prior


def observed(times, values, members=40):
    samples = times, values[:, None]
    return Observer(*samples, choose_prior([samples]), members, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("count", "period", "noise"), [(80, 11, 0.05), (600, 9, 0.05), (8000, 2500, 0.3)]
)
def test_the_observer_finds_derivatives_in_uneven_noisy_samples(count, period, noise):
    rng = np.random.default_rng(0)
    times = 1900 + np.sort(rng.uniform(0, count, count))
    phases = 2 * np.pi * times / period
    curves = observed(times, np.sin(phases) + rng.normal(0, noise, count))(times[5:-5])[..., 0]
    errors = curves[1] * period / (2 * np.pi) - np.cos(phases[5:-5])
    assert np.sqrt((errors.mean(axis=0) ** 2).mean()) < 0.12
    assert (np.abs(errors.mean(axis=0)) < 2 * errors.std(axis=0)).mean() > 0.85


def test_the_observer_is_less_sure_inside_a_gap():
    times = np.delete(np.arange(90.0), np.s_[40:50])
    walk = np.random.default_rng(1).normal(size=90).cumsum()[times.astype(int)]
    outside, inside = observed(times, walk)(np.array([20.0, 45.0]))[0, :, :, 0].std(axis=0)
    assert inside > 2 * outside


@given(st.integers(0, 1000), st.integers(1, 5))
def test_derivatives_agree_with_finite_differences(seed, inputs):
    rng = np.random.default_rng(seed)
    parameters = rng.normal(size=(2, len(process.Widths(1, 1).by_parameter(inputs)))) / 2
    states = rng.normal(size=(2, 7, inputs))
    by_state, by_parameter = rng.normal(size=inputs), rng.normal(size=parameters.shape[1])

    def along(size):
        return process.predict(parameters + size * by_parameter, states + size * by_state)

    expected = process.sensitivities(parameters, states) @ by_state
    expected += by_parameter @ process._jacobian(parameters, states)
    assert (along(1e-6) - along(-1e-6)) / 2e-6 == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_cross_validation_allows_only_what_the_data_support():
    rng = np.random.default_rng(0)
    states, noise = rng.normal(size=(120, 2)), rng.normal(size=120)

    def chosen(targets):
        return process.cross_validate(states, targets / targets.std(), np.ones(120), rng)

    nothing = chosen(noise).widths
    assert nothing.slope <= 0.1 and nothing.curvature == 0.001
    linear = chosen(states[:, 0] + 0.7 * noise).widths
    assert linear.slope >= 0.1 and linear.curvature == 0.001
    curved = chosen(states.prod(axis=1) + 0.2 * noise)
    assert curved.widths.curvature >= 0.1 and curved.errors[curved.widths] < 0.3
