import json
import re
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from darter._core import decode_command
from darter._node import Receiver, pack
from darter.cli import main
from darter.hil import doctor, live
from darter.hil.recorder import record
from darter.hil.selftest import selftest
from darter.hil.targets import open_target
from hil.rigs import SMALL, Line, config_of, on_pty, responder, speck_frames, tables_of


def verdicts(target):
    return {check.name: check.passed for check in selftest(target, config_of(), 0.2)}


def test_a_sound_board_passes():
    found = verdicts(Line(tables_of()).target())
    del found["real time"], found["clock"]  # these two depend on how busy this machine is
    assert found == dict.fromkeys(found, True)
    assert len(found) == 6


def test_a_noisy_line_fails(impatient):
    line = Line(tables_of(), up=lambda n, packet: packet[:50] + packet[51:] if n == 9 else packet)
    found = verdicts(line.target())
    assert (found["hunting"], found["clean line"]) == (True, False)


def test_a_wrong_clock_and_a_crash_fail(monkeypatch):
    target = Line(tables_of()).target()
    identify = target.client.identify
    faulty = {"tick_hz": 500_000_000, "boot_cause": "hard_fault", "fault_address": 0x8000400}
    monkeypatch.setattr(target.client, "identify", lambda: replace(identify(), **faulty))
    checks = {check.name: check for check in selftest(target, config_of(), 0.2)}
    assert checks["clock"].passed is checks["start-up"].passed is False
    assert "hard fault at 0x08000400" in checks["start-up"].detail


@pytest.mark.parametrize("command", [("selftest", "--seconds", "0.1"), ("hil", "--frames", "9")])
def test_a_board_that_computes_wrongly_gives_exit_status_1(command):
    def down(number, packet):
        [message] = Receiver(1000).feed(packet)
        return pack(message[:-1] + b"\x55") if message[0] == 3 else packet

    with on_pty(responder(Line(tables_of(), down=down))) as port:
        result = CliRunner().invoke(main, [*command, "--target", port.name, "--json", *SMALL])
    assert result.exit_code == 1
    assert json.loads(result.stdout)
    assert re.search(r"failed: hunting, extremes|first differed .* on frame 0", result.stderr)


def test_an_emulated_board_passes(darter):
    result = darter("selftest", "--target", "emu:stm32f405", "--seconds", 0.3, *SMALL)
    assert [check["passed"] for check in result["checks"]].count(True) == 6
    assert result["identity"]["board"] == "stm32f405"


def test_the_doctor_lists_devices_with_their_problems(darter, tmp_path, monkeypatch):
    files = {
        "bus/usb-serial/devices/ttyUSB0/latency_timer": "16\n",
        "class/video4linux/video70/name": "Lab camera\n",
        "class/video4linux/video70/index": "0\n",
        "class/video4linux/video71/index": "1\n",
        "ttyUSB0": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    port = SimpleNamespace(device=str(tmp_path / "ttyUSB0"), name="ttyUSB0", description="FT232R")
    monkeypatch.setattr(doctor, "SYSFS", tmp_path)
    monkeypatch.setattr(doctor.list_ports, "comports", lambda: [port])
    probes = [SimpleNamespace(unique_id="0042", description="ST-Link")]
    helper = pytest.importorskip("pyocd.core.helpers").ConnectHelper
    monkeypatch.setattr(helper, "get_all_connected_probes", lambda blocking: probes)
    monkeypatch.setattr(doctor.os, "access", lambda path, mode: path != port.device)
    found = darter("doctor")
    assert [camera["name"] for camera in found["cameras"]] == ["camera:70"]
    assert len(found["ports"][0]["problems"]) == 2
    text = CliRunner().invoke(main, ["doctor"]).stdout
    for word in ("zig", "stm32f405", "no permission", "timer is 16 ms", "ST-Link", "Lab camera"):
        assert word in text


@pytest.mark.parametrize(("columns", "rows"), [(200, 60), (80, 24), (20, 10)])
def test_the_live_view_fits_the_terminal_and_marks_the_prey(columns, rows):
    with open_target("desktop", tables_of(64)) as target, record(target, None) as pilot:
        for frame in speck_frames(20, 64, 64):
            pilot.step(frame, (0, 0, 0))
    lines = live.draw(pilot, 200, columns, rows)
    plain = [re.sub(r"\x1b\[[\d;]*m", "", line) for line in lines]
    assert len(lines) < rows
    assert max(map(len, plain)) <= columns
    assert plain[-3].startswith("prey at")
    sample, reply = pilot.latest
    colours = live.eye_colours(target.tables.shape, sample.data, reply.output, 1)
    x, y = map(round, decode_command(reply.output).prey)
    assert colours[y, x + 3] == colours[y - 3, x] == 202


def test_the_live_view_draws_and_then_clears_itself(capsys):
    with open_target("desktop", tables_of()) as target, record(target, None) as pilot:
        pilot.step(speck_frames(1)[0])
        with live.live_view(pilot):
            shown = ""
            while "dropped 0" not in shown:
                time.sleep(0.05)
                shown += capsys.readouterr().err
    assert "▀" in shown
    assert capsys.readouterr().err.endswith("A\x1b[J")
