"""darter profile."""

import json

import numpy as np
import pytest

from boards.kit import SMALL, boot, firmware_of, flight, tables_of
from conftest import invoke
from darter.profile.counts import count_steps
from darter.profile.record import Profile
from hil.rigs import on_pty, responder

SHORT = ("--frames", 60, *SMALL)


@pytest.fixture(scope="module")
def saved(darter, tmp_path_factory):
    path = tmp_path_factory.mktemp("profiles") / "m4.json"
    result = darter("profile", "--target", "emu:stm32f405", "--seed", 77, *SHORT, "--save", path)
    return path, result


def test_an_emulators_figures_are_the_counts_of_a_closed_loop(saved):
    path, result = saved
    senses, inputs, _ = flight()
    counts = count_steps("stm32f405", tables_of(), senses[:60], inputs[:60])
    instructions, total = result["instructions"], counts.instructions["total"]
    assert instructions["mean"] == pytest.approx(total.mean(), abs=1e-3)
    assert (instructions["max"], instructions["quantiles"][0]) == (total.max(), total.min())
    assert instructions["network"] == counts.instructions["network"].max()
    assert result["time_us"]["max"] == pytest.approx(counts.cycles["total"].max() / 168, abs=1e-3)
    bases = [result[name]["basis"] for name in ("instructions", "cycles", "time_us", "deadlines")]
    assert bases == ["counted", "estimated", "estimated", "estimated"]
    assert result["memory"]["flash_bytes"] == firmware_of("stm32f405").flash_bytes
    assert Profile.load(path).model_dump() == result


def test_the_mean_while_tracking_leaves_out_other_frames(darter, tmp_path):
    np.save(tmp_path / "blank.npy", np.full((5, 21, 21), 200, np.uint8))
    result = darter("profile", "--source", tmp_path / "blank.npy", *SMALL)
    assert result["frames"] == 5
    assert result["instructions"]["tracking_mean"] is None


def test_a_board_on_a_port_reports_its_own_timer(darter, saved):
    target, _ = boot(firmware_of("stm32f405"))
    with on_pty(responder(target.client.stream)) as port:
        result = darter("profile", "--target", port.name, "--seed", 77, *SHORT)
    assert result["time_us"]["basis"] == result["memory"]["peak_basis"] == "measured"
    assert result["instructions"] == saved[1]["instructions"]
    assert result["time_us"]["mean"] == pytest.approx(saved[1]["time_us"]["mean"], abs=3)


def test_the_desktop_has_times_but_no_counts(darter):
    result = darter("profile", "--target", "desktop", "--source", "noise", *SHORT)
    assert result["instructions"] is result["memory"] is None
    assert result["time_us"]["basis"] == "measured"


def test_steps_longer_than_the_interval_are_missed_deadlines(darter):
    result = darter(
        "profile", "--target", "emu:nrf52840", "--frames", 30, "--set", "camera.fps=1000"
    )
    times = result["time_us"]
    assert times["quantiles"][0] < 1000 < times["max"]
    assert 0 < result["deadlines"]["missed"] < 30


def test_the_round_trip_counts_the_wire(saved):
    legs = {leg["name"]: leg["us"] for leg in saved[1]["round_trip"]}
    assert 4410 < legs["the request on the wire"] < 5000  # 441 pixels at 10 µs, with framing
    assert all(us > 0 for us in legs.values())


def test_two_profiles_compare(darter, saved, tmp_path):
    path, m4 = saved
    other = tmp_path / "m0.json"
    live = darter("profile", "--target", "emu:rp2040", *SHORT, "--against", path, "--save", other)
    changes = {change["figure"]: change for change in live["changes"]}
    ratio = live["instructions"]["mean"] / m4["instructions"]["mean"]
    assert changes["instructions, mean"]["ratio"] == ratio
    assert darter("profile", "--compare", path, other) == live
    assert f"{ratio - 1:+.1%}" in invoke(["profile", "--compare", path, other]).stdout


def test_the_text_names_the_basis_of_each_table(saved):
    text = invoke(["profile", "--functions", *SHORT]).stdout
    for words in ("Instructions, counted", "Cycles, estimated", "Peak stack, counted", "darter_"):
        assert words in text


def test_a_saved_profile_is_never_overwritten(refusal, saved):
    assert "exists already" in refusal("profile", "--save", saved[0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda fields: json.dumps(fields | {"format": 2}), "newer darter"),
        (lambda fields: json.dumps(fields)[:-9], "cut short"),
        (lambda fields: "[1]", "not a profile"),
        (lambda fields: json.dumps(fields | {"frames": "many"}), "frames"),
    ],
)
def test_a_bad_profile_is_refused(refusal, saved, tmp_path, change, cause):
    (tmp_path / "bad.json").write_text(change(saved[1]))
    assert cause in refusal("profile", "--compare", saved[0], tmp_path / "bad.json")
