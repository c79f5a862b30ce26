import time
from dataclasses import replace

import numpy as np
import pytest

from darter._node import Receiver, pack
from darter.errors import InputError, RunError
from darter.hil.budget import check_budget
from darter.hil.log import Log
from darter.hil.log_format import Flag
from darter.hil.messages import SENSE
from darter.hil.recorder import record
from darter.hil.session import run_session
from darter.hil.sources.base import Sample, Source
from darter.hil.targets import open_target
from hil.rigs import SMALL, Line, config_of, on_pty, responder, speck_frames, tables_of

both_loops = pytest.mark.parametrize("realtime", [False, True])


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """A busy test machine must not count as a reason to drop frames."""
    monkeypatch.setattr("darter.hil.realtime.STALE_S", 30)


def specks(count, fps=1000):
    frames = enumerate(speck_frames(count))
    return Source((Sample(i, i / fps, frame.tobytes()) for i, frame in frames), fps)


def replays_exactly(log):
    for part, outputs in log.replay():
        answered = ~part.flagged(Flag.UNANSWERED)
        if not np.array_equal(outputs[answered], part.records["output"][answered]):
            return False
    return True


@both_loops
def test_the_first_frame_that_differs_is_reported(realtime, tmp_path):
    def down(number, packet):
        [message] = Receiver(1000).feed(packet)
        return pack(message[:-9] + b"\x55" + message[-8:]) if number in (13, 20) else packet

    result = run_session(
        Line(tables_of(), down=down).target(), specks(30), tmp_path, realtime=realtime
    )
    assert (result["mismatches"], result["first_mismatch"]) == (2, 9)
    assert np.flatnonzero(Log(tmp_path).flagged(Flag.MISMATCH)).tolist() == [9, 16]


def test_real_time_knows_a_lost_frame_from_a_lost_command(tmp_path):
    line = Line(
        tables_of(),
        up=lambda n, packet: b"" if n in (14, 15, 17) else packet,
        down=lambda n, packet: b"" if n in (16, 18, 30) else packet,
    )
    result = run_session(line.target(), specks(50), tmp_path, realtime=True)
    assert (result["frames"], result["dropped"], result["mismatches"]) == (44, 6, 0)
    log = Log(tmp_path)
    assert log.records["frame"][log.flagged(Flag.UNANSWERED)].tolist() == [12, 14, 26]
    assert len(log) == 47
    assert replays_exactly(log)
    assert len((tmp_path / "commands.csv").read_text().splitlines()) == 1 + 44


def test_real_time_rides_out_a_long_blackout(impatient):
    line = Line(tables_of(), down=lambda n, packet: b"" if 10 < n < 44 else packet)
    result = run_session(line.target(), specks(80), realtime=True)
    assert (result["frames"], result["dropped"], result["mismatches"]) == (50, 30, 0)


@both_loops
def test_a_reboot_in_mid_frame_is_survived_and_loaded_tables_are_restored(
    realtime, tmp_path, impatient
):
    line = Line(tables_of(24))
    target = line.target(tables_of(21), load=True)
    line.number = 0

    def up(number, packet):
        if number != 20:
            return packet
        line.reboot()
        return packet[100:]

    line.up = up
    result = run_session(target, specks(50), tmp_path, realtime=realtime)
    assert (result["reboots"], result["mismatches"]) == (1, 0)
    assert result["frames"] + result["dropped"] == 50
    assert result["dropped"] == (2 if realtime else 0)
    log = Log(tmp_path)
    assert log.flagged(Flag.RESET).sum() == 2
    assert [event["event"] for event in log.events] == ["reboot", "end"]
    assert replays_exactly(log)


@both_loops
def test_a_board_that_crashes_on_every_frame_ends_the_run(realtime):
    line = Line(tables_of(), up=lambda n, packet: (len(packet) > 400 and line.reboot()) or packet)
    with pytest.raises(RunError, match="keeps restarting"):
        run_session(line.target(), specks(50), realtime=realtime)


@both_loops
def test_silence_ends_the_run_and_keeps_the_log(realtime, tmp_path, impatient):
    line = Line(tables_of(), up=lambda n, packet: packet if n < 24 else b"")
    with pytest.raises(RunError, match="not answered"):
        run_session(line.target(), specks(200), tmp_path, realtime=realtime)
    log = Log(tmp_path)
    assert len(log) == 20
    assert "not answered" in log.summary["stopped_by"]


def test_a_stalled_host_drops_stale_frames_and_tells_the_brain_the_gap(tmp_path, monkeypatch):
    monkeypatch.setattr("darter.hil.realtime.STALE_S", 0.1)
    line = Line(tables_of(), up=lambda n, packet: (n == 6 and time.sleep(0.25)) or packet)
    result = run_session(line.target(), specks(100, fps=200), tmp_path, realtime=True)
    assert result["dropped"] >= 25
    assert result["late"] >= 1
    assert result["frames"] + result["dropped"] == 100
    log = Log(tmp_path)
    gaps = np.diff(log.records["frame"])
    told = log.records["sense"].copy().view(SENSE)["dt_us"][1:, 0]
    assert told.tolist() == np.where(gaps > 1, gaps * 5000, 0).tolist()
    assert result["seconds"] >= 0.49


def test_the_budget_says_what_would_fit():
    with pytest.raises(InputError, match=r"8,2\d\d,000 baud.*\n.*24.1 frames/s; 21×21"):
        check_budget(tables_of(64).shape, 1_000_000, 200)
    with pytest.raises(InputError, match="--baud 3000000"):
        check_budget(tables_of(32).shape, 1_000_000, 200)
    check_budget(tables_of(64).shape, 1_000_000, 24.1)


def test_a_run_beyond_the_budget_makes_no_log(tmp_path):
    target = Line(tables_of()).target()
    target.identity = replace(target.identity, baud=115_200)
    with pytest.raises(InputError, match="would fit"):
        run_session(target, specks(5, fps=200), tmp_path / "log", realtime=True)
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize("mode", [(), ("--realtime",)])
def test_the_simulator_flies_a_board_over_a_pty(mode, darter, tmp_path):
    with on_pty(responder(Line(tables_of()))) as port:
        result = darter(
            "hil", "--target", port.name, "--frames", 60, "--log", tmp_path, *mode, *SMALL
        )
    assert (result["frames"], result["dropped"], result["mismatches"]) == (60, 0, 0)
    assert Log(tmp_path).about["target"] == port.name


def test_the_closed_loop_flies_the_same_trials_as_hunt(darter, tmp_path):
    darter("hunt", "--trials", 2, "--seed", 5, "--log", tmp_path / "hunt")
    hunted = Log(tmp_path / "hunt")
    darter("hil", "--frames", len(hunted), "--seed", 5, "--log", tmp_path / "hil")
    assert len({(log / "commands.csv").read_bytes() for log in tmp_path.iterdir()}) == 1


def test_an_emulated_boards_reset_is_survived_and_its_cause_is_logged(tmp_path):
    with (
        open_target("emu:stm32f405", tables_of(), config_of()) as target,
        record(target, tmp_path) as pilot,
    ):
        for index, frame in enumerate(speck_frames(20)):
            if index == 10:
                target.client.stream.chip.reset()
            pilot.step(frame)
    assert (pilot.tally.frames, pilot.tally.mismatches) == (20, 0)
    assert Log(tmp_path).events[0] == {"event": "reboot", "frame": 10, "cause": "reset pin"}


def test_the_real_video_gives_the_same_commands_on_an_emulated_board(shared_data, darter, tmp_path):
    video = shared_data / "video" / "swinging_object.mp4"
    wide = ["--set", "camera.width=160", "--set", "camera.height=90"]  # 64×64 is too coarse for it
    for name, target in (("desktop", "desktop"), ("board", "emu:stm32f405")):
        options = ["--target", target, "--source", video, "--log", tmp_path / name]
        assert darter("hil", *options, *wide)["frames"] == 326
    assert len({(log / "commands.csv").read_bytes() for log in tmp_path.iterdir()}) == 1
    commands = Log(tmp_path / "board").commands
    found = commands["prey_x"][48], commands["prey_y"][48]
    assert found == pytest.approx((250 / 3, 120 / 3), abs=2.5)  # the model-labelled centre
