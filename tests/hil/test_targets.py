import errno
import termios
import time

import numpy as np
import pytest
import serial

from darter._core import Core
from darter._node import Receiver, node_memory, pack
from darter.errors import InputError, RunError
from darter.hil.client import Client
from darter.hil.messages import ENVELOPE, SPAN, STAGES
from darter.hil.targets import Rebooted, identify, open_target
from darter.tables import Tables
from hil.rigs import Line, on_pty, responder, speck_frames, tables_of


def flies_like_the_core(target):
    side = target.tables.shape.width
    frames, core = speck_frames(30, side, side), Core(target.tables.block)
    commands = [target.step(frame, (0, 0.01, -0.02), 0.004) for frame in frames]
    assert any(command.tracking for command in commands)
    return commands == [core.step(frame, (0, 0.01, -0.02), 0.004) for frame in frames]


def test_the_desktop_target_is_the_core():
    with open_target("desktop", tables_of()) as target:
        assert flies_like_the_core(target)
        target.reset()
        assert flies_like_the_core(target)
        reply = target.exchange(bytes(441))
    assert len(reply.stage_ticks) == len(STAGES)
    assert 0 < sum(reply.stage_ticks) <= reply.step_ticks


def test_a_board_on_a_real_pty():
    with on_pty(responder(Line(tables_of()))) as port:
        assert identify(port.name).hash == tables_of().hash
        with open_target(port.name, tables_of()) as target:
            assert flies_like_the_core(target)
            with pytest.raises(InputError, match="in use"):
                identify(port.name)


def test_wrong_inputs_are_refused():
    with open_target("desktop", tables_of()) as target:
        with pytest.raises(InputError, match=r"\(21, 21\)"):
            target.step(np.zeros((21, 22), np.uint8))
        with pytest.raises(InputError, match="441 bytes"):
            target.exchange(b"short")
        with pytest.raises(InputError, match="learned"):
            target.write_learned(b"x")


@pytest.mark.parametrize("direction", ["up", "down"])
def test_a_retry_steps_the_brain_exactly_once(direction, impatient):
    line = Line(tables_of(), **{direction: lambda n, packet: packet if n % 3 else packet[:-3]})
    target = line.target()
    assert flies_like_the_core(target)
    assert target.client.retries >= 10
    assert (target.identify().faults["repeated"] >= 10) == (direction == "down")


def test_a_reboot_is_never_mistaken_for_a_running_brain():
    line = Line(tables_of())
    target = line.target()
    line.reboot()
    with pytest.raises(Rebooted, match="restarted"):
        target.exchange(bytes(441))


def test_other_tables_are_refused_unless_loading_is_allowed():
    line = Line(tables_of(21))
    with pytest.raises(InputError, match=r"other tables \(dragonfly 21×21.*32×32"):
        line.target(tables_of(32))
    for side in (32, 64, 21):
        assert flies_like_the_core(line.target(tables_of(side), load=True))


def test_a_load_cut_at_any_packet_leaves_the_old_tables_in_force():
    old, new = tables_of(21), tables_of(32)
    for cut in range(2, 3 + -(-len(new.block) // 256)):
        line = Line(tables_of(24))
        line.target(old, load=True)
        line.number = 0

        def up(number, packet, cut=cut):
            if number == cut:
                raise OSError("unplugged")
            return packet

        line.up = up
        with pytest.raises(RunError, match="cable"):
            line.target(new, load=True)
        assert flies_like_the_core(line.target(old))


def test_damaged_tables_are_not_adopted():
    line, broken = Line(tables_of()), Tables(tables_of(32).block)
    broken.block = broken.block[:-1] + bytes([broken.block[-1] ^ 1])
    with pytest.raises(RunError, match=r"kept its dragonfly tables.*damaged"):
        line.target(broken, load=True)
    assert flies_like_the_core(line.target())


@pytest.mark.parametrize(("blocks", "message"), [(0, "has room for 0"), (1, "too little RAM")])
def test_tables_that_do_not_fit_are_refused(blocks, message):
    large = tables_of(64)
    line = Line(
        tables_of(), memory=node_memory(tables_of().shape) + blocks * (len(large.block) + 4)
    )
    with pytest.raises(InputError, match=message):
        line.target(large, load=True)
    assert flies_like_the_core(line.target())


@pytest.mark.parametrize(
    ("kind", "body", "verdict"),
    [
        ("step", bytes(100), "malformed"),
        ("reset", b"", "malformed"),
        ("reset", bytes(4), "other_tables"),
        ("stage_tables", SPAN.pack(0, 9) + b"x", "malformed"),
        ("stage_tables", SPAN.pack(0xFFFFFFFF, 2) + b"xx", "no_room"),
        ("adopt_tables", SPAN.pack(0, 1 << 30), "no_room"),
        ("adopt_tables", SPAN.pack(4, 4), "malformed"),
        ("read_learned", SPAN.pack(0, 1), "malformed"),
    ],
)
def test_bad_requests_are_refused_and_change_nothing(kind, body, verdict):
    target = Line(tables_of()).target()
    assert target.client.ask(kind, body).verdict == verdict
    assert target.identify().faults["refused"] == 1
    assert flies_like_the_core(target)


def test_a_board_never_answers_an_answer():
    line = Line(tables_of())
    line.write(Client(line).send("hello") and line.read(1000))
    assert not line.in_waiting


def test_the_packet_that_a_run_of_0xff_can_make_is_ignored():
    line = Line(tables_of())
    line.write(pack(b"\xff" * 4 + bytes(20)))
    assert not line.in_waiting


def test_a_pulled_cable_is_reported():
    with (
        on_pty(responder(Line(tables_of()))) as port,
        open_target(port.name, tables_of()) as target,
    ):
        port.unplugged = True
        with pytest.raises(RunError, match="cable"):
            while True:
                target.exchange(bytes(441))


def test_a_board_that_falls_silent_is_reported(impatient):
    target = Line(tables_of(), up=lambda n, packet: packet if n < 3 else b"").target()
    with pytest.raises(RunError, match="not answered"):
        target.exchange(bytes(441))


def newer_firmware(data):
    [request] = Receiver(100).feed(data)
    kind, _, sequence, stamp = ENVELOPE.unpack(request)
    return pack(ENVELOPE.pack(kind, 1, sequence, stamp) + (9).to_bytes(4, "little"))


@pytest.mark.parametrize(
    ("respond", "diagnosis"),
    [
        (lambda data: b"", "is silent"),
        (lambda data: data, "echoes"),
        (lambda data: b"MicroPython v1.22\r\n>>> ", "other firmware, which says 'MicroPython"),
        (lambda data: b"\xfd\x09\x00\x80\xf0", "not darter's"),
        (newer_firmware, "protocol 9"),
    ],
)
def test_a_port_without_a_darter_is_diagnosed(respond, diagnosis, impatient):
    with on_pty(respond) as port, pytest.raises(RunError, match=diagnosis):
        identify(port.name)


def test_a_wrong_baud_rate_is_named_with_the_right_one(impatient):
    board = responder(Line(tables_of()))

    def respond(data):
        return board(data) if termios.tcgetattr(port.slave)[4] == termios.B2000000 else b""

    with on_pty(respond) as port, pytest.raises(RunError, match="Pass --baud 2000000"):
        identify(port.name)


def test_a_bridge_that_holds_answers_back_is_named():
    board = responder(Line(tables_of()))
    with (
        on_pty(lambda data: time.sleep(0.016) or board(data)) as port,
        open_target(port.name, tables_of()) as target,
    ):
        assert "FTDI" in target.warnings[0]


def test_ports_that_cannot_be_opened_are_explained(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="there is no port"):
        identify(str(tmp_path / "ttyUSB9"))
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="as a serial port"):
        identify(str(tmp_path / "file"))

    def barred(port):
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial.Serial, "open", barred)
    with pytest.raises(InputError, match=r"no permission.*dialout"):
        identify(str(tmp_path / "file"))
