"""Our framing against pymavlink's."""

import ctypes
import math
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from darter import layout
from flight.autopilot import Autopilot, mavlink
from flight.rig import memory

PAYLOAD_BYTES = layout.constant("DARTER_MAV_PAYLOAD_BYTES")
STREAMS = ("HEARTBEAT", "SYS_STATUS", "ATTITUDE", "LOCAL_POSITION_NED", "RC_CHANNELS")
KNOWN = (*STREAMS, "COMMAND_LONG", "SET_POSITION_TARGET_LOCAL_NED", "STATUSTEXT")


def parse(native, data):
    """The id, system, component and payload of each message found."""
    parser, found = memory(), []
    for byte in data:
        if address := native.darter_mav_parse(parser, byte):
            message = ctypes.string_at(address, PAYLOAD_BYTES + 3)
            found.append((*message[PAYLOAD_BYTES:], message[:PAYLOAD_BYTES].rstrip(b"\0")))
    return found


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize("signed", [False, True])
def test_it_reads_what_pymavlink_writes(native, name, signed):
    autopilot = Autopilot()
    link = autopilot.link
    link.signing.secret_key, link.signing.sign_outgoing = bytes(32), signed
    message = autopilot.message(name)
    frame = message.pack(link)
    expected = (message.id, 7, 1, frame[10 : 10 + frame[1]].rstrip(b"\0"))
    assert parse(native, frame * 2) == [expected] * 2


def test_it_reads_version_1(native):
    autopilot = Autopilot()
    frame = autopilot.message("RC_CHANNELS").pack(autopilot.link, force_mavlink1=True)
    assert frame[0] == 0xFE
    assert parse(native, frame) == [(65, 7, 1, frame[6:-2])]


@pytest.mark.parametrize("name", KNOWN)
@pytest.mark.parametrize("fill", [b"\0", b"A"])
def test_pymavlink_reads_what_it_writes(native, name, fill):
    frame = ctypes.create_string_buffer(layout.constant("DARTER_MAV_FRAME_BYTES"))
    message = fill * PAYLOAD_BYTES + bytes([layout.constant(f"DARTER_MAV_{name}"), 7, 191, 9])
    length = native.darter_mav_write(frame, message)
    read = mavlink.MAVLink(None).decode(bytearray(frame.raw[:length]))
    assert (read.get_type(), read.get_srcSystem(), read.get_srcComponent()) == (name, 7, 191)
    assert (read.get_seq(), length == 13) == (9, fill == b"\0")


def test_a_frame_carried_inside_another_message_is_not_obeyed(native):
    autopilot = Autopilot()
    link, inner = autopilot.link, autopilot.message("RC_CHANNELS").pack(autopilot.link)
    log = link.log_data_encode(1, 0, len(inner), list(inner.ljust(90, b"\1"))).pack(link)
    tunnel = link.tunnel_encode(1, 1, 0, len(inner), list(inner.ljust(128, b"\1"))).pack(link)
    assert parse(native, log + tunnel) == []
    assert len(parse(native, log + tunnel + inner)) == 1


@pytest.mark.parametrize("damage", ["drop", "insert", "flip"])
def test_damage_anywhere_forges_nothing_and_the_stream_recovers(native, damage):
    autopilot = Autopilot()
    stream = b"".join(autopilot.message(name).pack(autopilot.link) for name in STREAMS)
    clean = parse(native, stream)
    for at in range(len(stream)):
        middle = {"drop": [], "insert": [0xFD, stream[at]], "flip": [stream[at] ^ 0x82]}[damage]
        found = parse(native, stream[:at] + bytes(middle) + stream[at + 1 :] + stream * 3)
        assert set(found) <= set(clean)
        assert found[-5:] == clean


@given(st.integers(-(2**31), 2**31 - 1), st.sampled_from([0, 16]))
def test_writing_floats(native, value, shift):
    [written] = struct.unpack("<f", struct.pack("<I", native.darter_to_float(value, shift)))
    assert written == pytest.approx(value / 2**shift, rel=2**-23, abs=0)


@given(st.floats(width=32) | st.floats(-32768, 32768, width=32))
def test_reading_floats(native, number):
    value = ctypes.c_int32()
    bits = ctypes.c_uint32(int(np.float32(number).view(np.uint32)))
    assert native.darter_from_float(bits, ctypes.byref(value)) == (abs(number) < 32768)
    if abs(number) < 32768:
        assert value.value == math.trunc(number * 65536)
