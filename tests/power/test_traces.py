"""One waveform, written as each meter writes it: 40 mA for 1 ms in every 5, and 10 mA otherwise."""

import json
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from darter.profile.power.reading import read_power
from darter.profile.power.samples import HIGH, LOW, Samples
from darter.profile.power.tally import Tally

RATE = 10_000
TICKS = np.arange(2000)
ACTIVE = (TICKS % 50 >= 20) & (TICKS % 50 < 30)
AMPS = np.where(ACTIVE, 0.04, 0.01)


def write(path, header, row, keep=slice(None)):
    rows = zip((TICKS / RATE)[keep], AMPS[keep], ACTIVE[keep].astype(int), strict=True)
    path.write_text("\n".join([header, *(row(*values) for values in rows)]), "utf-8")
    return path


def write_ppk2(path, repeats=1, version=2):
    # D2 is the marker: two bits a channel from the lowest, big-endian, 1 low and 2 high.
    period = b"".join(
        np.float32(1e6 * amps).astype("<f4").tobytes() + (b"\x55\x65" if on else b"\x55\x55")
        for amps, on in zip(AMPS, ACTIVE, strict=True)
    )
    metadata = {"metadata": {"samplesPerSecond": RATE}, "formatVersion": version}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("metadata.json", json.dumps(metadata))
        archive.writestr("session.raw", period * repeats)
    return path


def plain(t, i, m):
    return f"{t},{i}"


MARKED = {
    "ppk2 packed": (
        "Timestamp(ms),Current(uA),D0-D7",
        lambda t, i, m: f"{t * 1e3},{i * 1e6},-0{m}1----",
    ),
    "ppk2 through a spreadsheet": (
        "Timestamp(ms);Current(uA);D0-D7",
        lambda t, i, m: f"{t * 1e3:.2f};{i * 1e6:.1f};{m * 100000}".replace(".", ","),
    ),
    "ppk2 columns": (
        "Timestamp(ms),Current(uA),D0,D1",
        lambda t, i, m: f"{t * 1e3},{i * 1e6},1,{m}",
    ),
    "suffixes": ("TIME_US\tcurrent_mA\tmarker", lambda t, i, m: f"{t * 1e6}\t{i * 1e3}\t{m}"),
    "slashes": ("Time/s,Current/mA,marker", lambda t, i, m: f"{t},{i * 1e3},{m}"),
    "micro sign": ("t [s],I [µA],gpio", lambda t, i, m: f"{t},{i * 1e6},{m}"),
}


def check_split(result):
    assert result["basis"] == "measured"
    expected = {
        "mean_current_ma": 16,
        "fps": 200,
        "energy_per_frame_uj": 240,
        "active_current_ma": 40,
        "idle_current_ma": 10,
        "active_time_us": 1000,
        "active_energy_per_frame_uj": 120,
        "frames": 40,
        "gaps": 0,
    }
    assert {key: result[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("kind", MARKED)
def test_marker_splits_active_from_idle(darter, tmp_path, kind):
    check_split(darter("power", write(tmp_path / "a.csv", *MARKED[kind]), "--volts", 3))


def test_ppk2_file_with_battery_and_plot(darter, tmp_path):
    plot = tmp_path / "trace.png"
    trace = write_ppk2(tmp_path / "a.ppk2")
    result = darter("power", trace, "--volts", 3, "--battery-mah", 240, "--plot", plot)
    check_split(result)
    assert (result["marker"], result["battery_hours"]) == ("D2", pytest.approx(15))
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("#time,current,voltage,power,charge,energy", lambda t, i, m: f"{t},{i},3,0,0,0", []),
        ("#current,voltage,power", lambda t, i, m: f"{i},3,0", ["--rate", RATE]),
        ("# time,JS220-001.i,JS220-001.v", lambda t, i, m: f"{t},{i},3", []),
        ('"Timestamp","Value"', plain, ["--volts", 3]),
        ("", plain, ["--volts", 3, "--time-unit", "s", "--current-unit", "A"]),
    ],
)
def test_unmarked_meters(darter, tmp_path, header, row, options):
    result = darter("power", write(tmp_path / "a.csv", header, row), "--fps", 200, *options)
    assert (result["mean_current_ma"], result["energy_per_frame_uj"]) == pytest.approx((16, 240))


def test_a_long_gap_is_reported_and_biases_nothing(darter, tmp_path):
    trace = write(tmp_path / "a.csv", *MARKED["suffixes"], keep=(TICKS < 500) | (TICKS >= 1000))
    result = darter("power", trace, "--volts", 3)
    assert (result["gaps"], result["gap_s"]) == (1, pytest.approx(0.05))
    assert (result["fps"], result["energy_per_frame_uj"]) == pytest.approx((200, 240))


# Pulses cut by the start, by the end, by a gap's end, by its start, and two joined by a gap.
CUT_PULSES = [
    TICKS >= 22,
    TICKS < 1922,
    (TICKS < 500) | (TICKS >= 1027),
    (TICKS < 523) | (TICKS >= 1000),
    (TICKS < 528) | (TICKS >= 1021),
]


@pytest.mark.parametrize("keep", CUT_PULSES)
def test_pulses_that_are_cut_short_bias_nothing(darter, tmp_path, keep):
    header, row = "t (s),i (A),v (V),marker", lambda t, i, m: f"{t},{i},3,{m}"
    result = darter("power", write(tmp_path / "a.csv", header, row, keep))
    assert result["active_time_us"] == pytest.approx(1000)
    assert result["active_energy_per_frame_uj"] == pytest.approx(120)


@pytest.mark.parametrize("keep", CUT_PULSES)
@pytest.mark.parametrize("size", [3, 7, 501])
def test_whole_pulses_are_followed_from_stretch_to_stretch(keep, size):
    levels = np.where(ACTIVE, HIGH, LOW).astype(np.uint8)
    whole = Samples(TICKS / RATE, AMPS, None, {"m": levels})[keep]
    tally = Tally(max_amps=1)
    for start in range(0, len(whole), size):
        tally.add(whole[start : start + size])
    tally.finish()
    marker = tally.channels["m"]
    assert marker.whole_pulses == (ACTIVE & keep).reshape(-1, 10).all(axis=1).sum()
    assert marker.whole.coulombs == pytest.approx(marker.whole_pulses * 40e-6)


def test_implausible_samples_are_counted_and_left_out(darter, tmp_path):
    trace = write(tmp_path / "a.csv", "t (s),i (A)", lambda t, i, m: f"{t},{i if t else 900}")
    result = darter("power", trace, "--volts", 3)
    assert result["implausible_samples"] == 1
    assert result["mean_current_ma"] == pytest.approx(16, rel=1e-3)
    assert result["energy_per_frame_uj"] is None


def test_uneven_samples_are_weighed_by_time(darter, tmp_path):
    trace = write(tmp_path / "a.csv", "t (s),i (A)", plain, keep=ACTIVE | (TICKS % 10 == 0))
    assert darter("power", trace, "--volts", 3)["mean_current_ma"] == pytest.approx(16)


def test_two_pulsing_channels_are_not_guessed_between(darter, tmp_path):
    trace = write(tmp_path / "a.csv", "t (s),i (A),D0,D1", lambda t, i, m: f"{t},{i},{1 - m},{m}")
    assert darter("power", trace, "--volts", 3)["marker"] is None
    check_split(darter("power", trace, "--volts", 3, "--marker", "d1"))


@pytest.mark.parametrize(
    ("header", "row", "options", "cause"),
    [
        ("time (s),current", plain, [], "--current-unit"),
        ("# time,current", plain, [], "--time-unit"),
        ("time (s),current (A)", plain, ["--current-unit", "mA"], "contradicts"),
        ("time (s),current (dB)", plain, [], "'dB'"),
        ("time (s),current (A)", plain, ["--marker", "D0"], "unknown marker"),
        ("time (s),current (A)", plain, ["--fps", "nan"], "not a number"),
        ("time (s),current (A)", lambda t, i, m: f"{t},{-i}", [], "polarity"),
        ("time (s),current (A)", lambda t, i, m: f"{t % 0.1},{i}", [], "backwards"),
        ("current (A)", lambda t, i, m: f"{i}", [], "--rate"),
    ],
)
def test_doubt_gets_a_message(refusal, tmp_path, header, row, options, cause):
    assert cause in refusal("power", write(tmp_path / "a.csv", header, row), "--volts", 3, *options)


def test_wrong_files(refusal, tmp_path):
    otii = write(tmp_path / "Main voltage - Arc.csv", "Timestamp,Value", plain)
    assert "Main voltage" in refusal("power", otii, "--volts", 3)
    assert "version 3" in refusal("power", write_ppk2(tmp_path / "new.ppk2", version=3))
    trace = write_ppk2(tmp_path / "a.ppk2")
    assert "--volts" in refusal("power", trace)
    content = trace.read_bytes()
    trace.write_bytes(content[:500] + b"?" + content[501:])
    assert "damaged" in refusal("power", trace, "--volts", 3)


@given(st.lists(st.integers(1, len(TICKS) - 1), max_size=6, unique=True))
def test_where_a_trace_is_cut_changes_nothing(cuts):
    whole = Samples(TICKS / RATE, AMPS, None, {"m": np.where(ACTIVE, HIGH, LOW).astype(np.uint8)})
    tally = Tally(max_amps=1)
    for start, stop in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        tally.add(whole[start:stop])
    tally.finish()
    marker = tally.channels["m"]
    assert (tally.samples, marker.pulses, marker.periods) == (2000, 40, 39)
    assert (tally.total.coulombs, marker.high.seconds) == pytest.approx((0.0032, 0.04))


def test_memory_does_not_grow_with_length(tmp_path):
    peaks = []
    for repeats in (200, 2000):
        trace = write_ppk2(tmp_path / "long.ppk2", repeats)
        tracemalloc.start()
        read_power(trace, volts=3)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
