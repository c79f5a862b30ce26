import zlib

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from darter._core import Core
from darter._node import DesktopBoard, Receiver, pack, packet_bytes
from darter.hil.budget import highest_fps
from darter.hil.client import Client
from darter.hil.messages import ENVELOPE, KINDS, NO_SENSE, Reply
from darter.hil.targets import Target
from hil.rigs import speck_frames, tables_of


def damaged_copies(packet):
    """Every dropped byte, flipped bit and cut, and three inserted bytes at every offset."""
    for at in range(len(packet)):
        yield packet[:at] + packet[at + 1 :]
        yield packet[:at]
        for byte in (0, 1, 255):
            yield packet[:at] + bytes([byte]) + packet[at:]
        for bit in range(8):
            yield packet[:at] + bytes([packet[at] ^ 1 << bit]) + packet[at + 1 :]


def test_a_packet_is_standard_cobs_around_zlibs_crc():
    crc = zlib.crc32(b"\x11\x22\x00\x33").to_bytes(4, "little")
    assert 0 not in crc
    assert pack(b"\x11\x22\x00\x33") == b"\x00\x03\x11\x22\x06\x33" + crc + b"\x00"


@given(st.binary(min_size=1, max_size=1000), st.integers(1, 600))
@example(b"\xff" * 250, 7)
@example(b"\xff" * 254 + b"\0", 255)
@example(b"\xff" * 508, 1)
@example(bytes(600), 3)
def test_messages_arrive_however_the_bytes_are_cut(message, piece):
    packet, receiver = pack(message), Receiver(len(message))
    assert len(packet) <= packet_bytes(len(message))
    pieces = (packet[at : at + piece] for at in range(0, len(packet), piece))
    assert [found for data in pieces for found in receiver.feed(data)] == [message]
    assert not any(receiver.faults.values())


def test_each_fault_has_its_counter():
    receiver, packet = Receiver(8), pack(b"12345678")
    receiver.feed(pack(b"123456789") + packet[:5] + packet.replace(b"3", b"x") * 3)
    assert receiver.faults == {"too_long": 1, "cut_short": 1, "bad_crc": 3}


def test_the_smallest_eye_fits_a_megabaud_at_200_frames_a_second():
    assert highest_fps(tables_of().shape, 1_000_000) >= 200


@pytest.mark.parametrize("frame", [speck_frames(1)[0], np.tri(21, dtype=np.uint8)])
def test_a_frame_damaged_anywhere_is_never_obeyed_and_the_next_one_is(frame):
    tables = tables_of()
    board = DesktopBoard(tables.block, 1 << 16)
    client = Client(board)
    Target("board", client, client.identify(), tables)
    core, receiver = Core(tables.block), Receiver(1000)
    good = speck_frames(36)

    def request(sequence, pixels):
        return pack(ENVELOPE.pack(KINDS["step"], 0, sequence, 0) + NO_SENSE + pixels.tobytes())

    rejected = 0
    for i, damaged in enumerate(damaged_copies(request(0, frame))):
        board.write(damaged + request(1 + i, good[i % 36]))
        answers = receiver.feed(board.read(board.in_waiting))
        # A packet survives the loss or doubling of a delimiter, and is then the true frame.
        sent = [frame, good[i % 36]][-len(answers) :]
        outputs = [Reply.parse(a[ENVELOPE.size :], tables.shape, 0).output for a in answers]
        assert outputs == [bytes(core.step(pixels)) for pixels in sent]
        rejected += len(answers) == 1
    assert i - rejected < 10 < rejected


def test_a_command_damaged_anywhere_is_never_accepted_and_the_next_one_is():
    message = ENVELOPE.pack(KINDS["step"], 1, 7, 99) + bytes(range(32)) + bytes(20) + b"\xff" * 8
    receiver = Receiver(1000)
    for damaged in damaged_copies(pack(message)):
        assert receiver.feed(damaged + pack(b"the next")) in ([b"the next"], [message, b"the next"])
