import numpy as np
import pytest

from darter.dynamics.reading import read_series
from dynamics.systems import PAIR, predator_and_prey, write_series

ROWS = [(i, 2 + np.sin(i), 3 + np.cos(i)) for i in range(12)]


def table(tmp_path, header, row):
    path = tmp_path / "series.csv"
    path.write_text("\n".join([header] * bool(header) + [row(*values) for values in ROWS]) + "\n")
    return path


def test_a_fit_is_reported_and_drawn_with_names_as_text(darter, tmp_path):
    path = write_series(tmp_path / "pair.csv", predator_and_prey())
    path.write_text(path.read_text().replace("predator", r"<b>$\x$</b>"))
    result = darter("dynamics", "fit", path, "--out", tmp_path, "--forecast", 3)
    assert result["effects"]["prey"][r"<b>$\x$</b>"] == pytest.approx(PAIR[0, 1], abs=0.05)
    assert sum(result["contributions"]["prey"].values()) == pytest.approx(1)
    assert result["forecast"]["time"] == [45, 45.5, 46]
    assert "<b>$" not in (tmp_path / "report.html").read_text()
    assert (tmp_path / "network.png").stat().st_size > 1000
    assert darter("dynamics", "fit", path, "--forecast", 3) == result


def test_a_short_series_is_fitted_without_a_held_out_part(darter, tmp_path):
    result = darter("dynamics", "fit", table(tmp_path, "t,a,b", "{},{},{}".format), "--forecast", 0)
    assert result["series"]["a"]["held_out_error"] is None
    assert "Nothing was held out" in result["notes"][0]


@pytest.mark.parametrize(
    ("header", "row", "step"),
    [
        ("a,b,Time (h)", lambda i, a, b: f"{a},{b},{2 * i}", 2),
        ("census,a,b", lambda i, a, b: f"{5 * i},{a},{b}", 5),
        (",t,a,b", lambda i, a, b: f"{i},{3 * i},{a},{b}", 3),
        ("date,site,a,b", lambda i, a, b: f"2024-03-{2 * i + 1:02},bay,{a},{b}", 2),
        ("Y,M,D,a,b", lambda i, a, b: f"2024,3,{2 * i + 1},{a},{b}", 2),
        ("t,row,a,tank,b", lambda i, a, b: f"{i / 2},{i},{a},7,{b}", 0.5),
    ],
)
def test_the_clock_is_found_and_bookkeeping_left_out(tmp_path, header, row, step):
    series = read_series(table(tmp_path, header, row))
    assert series.names == ("a", "b")
    assert np.diff(series.times) == pytest.approx(step)
    assert series.values == pytest.approx(np.array(ROWS)[:, 1:])


@pytest.mark.parametrize("clock", ["year", "time", "census"])
def test_a_temperature_named_t_is_not_the_clock(tmp_path, clock):
    series = read_series(table(tmp_path, f"{clock},T,N", "{},{},{}".format))
    assert (series.time_name, series.names) == (clock, ("T", "N"))


def test_drivers_are_named_as_loosely_as_columns(tmp_path):
    series = read_series(table(tmp_path, "T,Hare (n),Lynx (n)", "{},{},{}".format))
    assert series.among(["lynx"]).tolist() == [False, True]


def test_a_flight_model_gets_a_name_that_hunt_takes(refusal, tmp_path):
    tracks = table(tmp_path, "t,x,y", "{},{},{}".format)
    assert ".json" in refusal("dynamics", "flight", tracks, "--save", tmp_path / "flight.model")


def test_rows_may_come_newest_first_and_without_a_header(tmp_path):
    series = read_series(table(tmp_path, "", lambda i, a, b: f"{-i},{a},{b}"))
    assert series.names == ("column 2", "column 3")
    assert series.values == pytest.approx(np.array(ROWS)[::-1, 1:])


@pytest.mark.parametrize(
    ("header", "row", "options", "message"),
    [
        ("a,b", lambda i, a, b: f"{a},{b}", [], "--time"),
        ("t,a,b", lambda i, a, b: f"{i // 2},{a},{b}", [], "repeats a time"),
        ("t,a,b", lambda i, a, b: f"{i},{a},{'' if i == 4 else b}", ["--drivers", "a,b"], "every"),
        ("t,a,b", lambda i, a, b: f"{i},{a},{'' if i < 4 else b}", [], "'b' has 8 values"),
        ("t,a,b", lambda i, a, b: f"{i},{a},{'lots' if i == 4 else b}", [], "row 5"),
        ("t,a,b", lambda i, a, b: f"{i},{a},0", ["--columns", "a,b"], "'b' never changes"),
        ("t,a,b", lambda i, a, b: f"{i},{a},{-999 if i == 4 else b}", [], "'b' holds -999"),
        ("t,a,a", "{},{},{}".format, [], "two series are named 'a'"),
        ("t,hare,b", "{},{},{}".format, ["--columns", "hair"], "did you mean 'hare'"),
        ("t,a,b", "{},{},{}".format, ["--linear", "c"], "unknown series 'c'"),
        ("t,a,b", "{},{},{}".format, ["--processes", 1], "from 2 to 300"),
        ("t,a,b", "{},{},{}".format, ["--held-out", 1], "below 1"),
        ("date,a,b", lambda i, a, b: f"{i + 1}/3/24,{a},{b}", [], "2024-12-31"),
        ("", lambda i, a, b: f"{i}" + f",{a}" * 40, [], "--columns"),
    ],
)
def test_what_cannot_be_fitted_is_refused_by_name(refusal, tmp_path, header, row, options, message):
    assert message in refusal("dynamics", "fit", table(tmp_path, header, row), *options)
