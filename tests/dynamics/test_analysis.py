from dataclasses import replace

import numpy as np
import pytest

from darter.dynamics.analysis import analyse
from darter.dynamics.reading import read_series
from darter.dynamics.series import Series
from dynamics.systems import GROWTH, PAIR, predator_and_prey, solve


@pytest.fixture(scope="module")
def fitted():
    return analyse(predator_and_prey())


def test_known_effects_are_recovered_within_their_intervals(fitted):
    assert fitted.mean_effects() == pytest.approx(PAIR, abs=0.04)
    low, high = np.moveaxis(fitted.effect_intervals(), -1, 0)
    assert ((low - 0.01 < PAIR) & (high + 0.01 > PAIR) & (high - low < 0.4)).all()
    assert fitted.shares() == pytest.approx(np.array([[0, 1], [1, 0]]), abs=0.03)


def test_forecasts_follow_the_true_system(fitted):
    truth = predator_and_prey(fitted.forecast.times, noise=0).values
    assert np.exp(np.median(fitted.forecast.levels, axis=0)) == pytest.approx(truth, rel=0.15)
    assert (fitted.held_out.one_step < fitted.held_out.no_change / 2).all()
    assert (fitted.held_out.free_run < fitted.held_out.training_mean / 2).all()


def test_held_out_rows_do_not_reach_the_fit_that_they_score(fitted):
    values = fitted.series.values.copy()
    values[60:] = values[:59:-1]
    other = analyse(replace(fitted.series, values=values))
    assert np.array_equal(other.held_out.forecast.levels, fitted.held_out.forecast.levels)


def test_units_only_rescale_the_effects(fitted):
    series = fitted.series
    other = analyse(Series(2000 + 7 * series.times, series.values * [1e6, 1e-3], series.names))
    assert other.mean_effects() * 7 * [1e6, 1e-3] == pytest.approx(fitted.mean_effects(), abs=0.01)


def test_uneven_times_missing_values_and_a_long_gap():
    rng = np.random.default_rng(0)
    times = np.sort(rng.uniform(0, 80, 170))
    series = predator_and_prey(times[(times < 30) | (times > 45)])
    series.values[rng.random(series.values.shape) < 0.15] = np.nan
    series.values[10:30, 1] = np.nan
    result = analyse(series)
    assert result.mean_effects() == pytest.approx(PAIR, abs=0.08)
    assert "'prey' is missing at" in result.notes[0]


def test_a_stray_time_far_from_the_rest_does_no_harm(fitted):
    times = np.append(fitted.series.times[:-1], 1e12)
    result = analyse(replace(fitted.series, times=times))
    assert result.mean_effects() == pytest.approx(PAIR, abs=0.06)


def test_counts_with_zeros():
    series = predator_and_prey(np.arange(0, 60, 0.4), noise=0)
    counts = np.random.default_rng(0).poisson(series.values * [8, 20]).astype(float)
    result = analyse(replace(series, values=counts))
    assert "'prey' is at or near zero" in result.notes[0]
    assert result.mean_effects() * [8, 20] == pytest.approx(PAIR, abs=0.2, rel=0.5)


def test_a_saturating_effect_is_seen_to_weaken():
    def rates(_, x):
        eaten = 1.0 / (1 + x[0])
        return x * [1 - x[0] / 5 - eaten * x[1], 1.2 * eaten * x[0] - 0.7]

    times = np.arange(0, 70, 0.6)
    result = analyse(Series(times, solve(rates, [4.0, 0.3], times), ("prey", "predator")))
    prey = np.exp(result.observed.levels.mean(axis=0)[:, 0])
    assert np.corrcoef(result.effects[1, ..., 0].mean(axis=0), 1.2 / (1 + prey) ** 2)[0, 1] > 0.9


def test_signed_series_are_fitted_as_they_are():
    spring = np.array([[0.0, 1.0], [-2.0, -0.1]])
    times = np.arange(0, 25, 0.25)
    result = analyse(Series(times, solve(lambda _, x: spring @ x, [1, 0], times), ("x", "v")))
    assert not result.model.scale.logged.any()
    assert result.mean_effects() == pytest.approx(spring, abs=0.02)


def test_a_driver_affects_and_is_not_affected():
    def weather(t):
        return np.sin(t / 1.3) + np.sin(t / 3.1)

    times = np.arange(0, 60, 0.5)
    values = solve(lambda t, x: x * (GROWTH[0] - x + 0.3 * weather(t)), [1.0], times)
    series = Series(times, np.column_stack([values, weather(times)]), ("algae", "weather"))
    effects = analyse(series, drivers=["weather"]).summary()["effects"]
    assert effects == {"algae": pytest.approx({"algae": -1, "weather": 0.3}, abs=0.05)}


def test_unrelated_series_seldom_seem_to_interact():
    rng = np.random.default_rng(0)
    walks = np.exp(0.1 * rng.normal(size=(80, 4)).cumsum(axis=0))
    result = analyse(Series(np.arange(80.0), walks, tuple("abcd")), held_out=0)
    assert result.sure()[~np.eye(4, dtype=bool)].sum() <= 2


def test_series_that_move_together_are_called_out(fitted):
    pair = fitted.series
    twin = predator_and_prey(seed=1).values[:, 0]
    trio = Series(pair.times, np.column_stack([pair.values, twin]), (*pair.names, "twin"))
    result = analyse(trio, held_out=0)
    assert result.notes[-1].startswith("'prey', 'twin' move together") and not fitted.notes
    assert not result.sure()[1, 2]


def test_hare_and_lynx(shared_data):
    result = analyse(read_series(shared_data / "populations/TS_HL.csv")).summary()
    assert result["effect_intervals"]["Hare"]["Lynx"][1] < 0
    assert result["effect_intervals"]["Lynx"]["Hare"][0] > 0
    assert (
        min(result["contributions"]["Hare"]["Lynx"], result["contributions"]["Lynx"]["Hare"]) > 0.6
    )


@pytest.mark.parametrize("number", [1, 2])
def test_the_microcosms_give_the_published_signs(shared_data, number):
    folder = shared_data / "populations"
    effects, shares = (
        np.loadtxt(folder / f"published/TS{number}_out_{kind}Table.csv", delimiter=";", skiprows=1)
        for kind in ("effects", "contrib")
    )
    ours = analyse(read_series(folder / f"TS_AFR{number}.csv", columns="GBR")).mean_effects()
    assert np.array_equal(np.sign(ours[shares > 0.2]), np.sign(effects[shares > 0.2]))
