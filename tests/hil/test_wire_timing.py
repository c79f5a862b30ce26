"""Real time on a wire that takes as long as its baud rate says, by a clock that the test owns."""

from collections import deque
from dataclasses import replace
from types import SimpleNamespace

import pytest

from darter.hil import client, realtime
from darter.hil.session import run_session
from darter.hil.sources.base import Sample, Source
from hil.rigs import Line, speck_frames, tables_of


class Wire(Line):
    def __init__(self, byte_s, step_s, stall):
        super().__init__(tables_of())
        self.byte_s, self.step_s, self.stall = byte_s, step_s, stall
        self.now = self.received = self.computed = 1.0
        self.travelling = deque()

    def sleep(self, seconds):
        self.now += seconds
        while self.travelling and self.travelling[0][0] <= self.now:
            self.arrived += self.travelling.popleft()[1]

    def write(self, packet):
        self.number += 1
        self.board.write(packet)
        answer = self.board.read(self.board.in_waiting)
        self.received = max(self.now, self.received) + len(packet) * self.byte_s
        self.computed = max(self.received, self.computed) + self.step_s
        self.travelling.append((self.computed + len(answer) * self.byte_s, answer))
        self.sleep(self.stall if self.number == 100 else 1e-5)


@pytest.fixture
def fly(monkeypatch):
    def run(byte_s=1e-5, step_s=2e-4, stall=0):
        wire = Wire(byte_s, step_s, stall)
        for module in (client, realtime):
            monkeypatch.setattr(module, "perf_counter", lambda: wire.now)
            monkeypatch.setattr(module, "time", SimpleNamespace(sleep=wire.sleep))
        target = wire.target()
        target.identity = replace(target.identity, baud=1_000_000)
        samples = (Sample(i, i / 200, f.tobytes()) for i, f in enumerate(speck_frames(400)))
        result = run_session(target, Source(samples, 200), realtime=True)
        assert result["frames"] + result["dropped"] == 400
        assert result["mismatches"] == 0
        return result

    return run


def test_a_megabaud_carries_200_frames_a_second_although_each_takes_over_5_ms(fly):
    result = fly()
    assert (result["dropped"], result["late"]) == (0, 0)
    assert 5.5 < result["latency_ms"]["max"] < 7


def test_a_stall_costs_its_own_frames_and_leaves_no_queue(fly):
    result = fly(stall=0.05)
    assert 7 <= result["dropped"] <= 10
    assert result["late"] <= 15


def test_a_board_that_is_too_slow_gets_fewer_frames_and_a_bounded_delay(fly):
    result = fly(step_s=0.01)
    assert result["dropped"] > 150
    assert result["late"] > 0.9 * result["frames"]
    assert result["latency_ms"]["max"] < 400


def test_a_pty_gets_no_allowance_for_a_wire(fly):
    assert fly(byte_s=0, stall=0.007)["late"] == 1
