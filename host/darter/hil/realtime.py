"""Sends each input at its own time, without waiting for the answers to earlier ones."""

import math
import time
from collections import deque
from time import perf_counter
from typing import NamedTuple

from darter import layout
from darter.hil.client import BITS_PER_BYTE, Answer, Request
from darter.hil.messages import changed_sense, step_packet_bytes
from darter.hil.recorder import Recorder
from darter.hil.sources.base import Restart, Sample, Source
from darter.hil.targets import Rebooted

STALE_S = 0.1
"""A frame this far behind its time is dropped."""

# An answer tells the fate of this many requests before it.
_MOST_IN_FLIGHT = layout.constant("DARTER_HISTORY") - 1


class _Flight(NamedTuple):
    request: Request
    sample: Sample
    due_s: float


def run_realtime(recorder: Recorder, source: Source) -> None:
    _Pacer(recorder, source).run()


class _Pacer:
    def __init__(self, recorder: Recorder, source: Source) -> None:
        self.recorder = recorder
        self.source = source
        self.target = recorder.target
        self.client = self.target.client
        self.interval_s = 1 / source.fps
        self.in_flight: deque[_Flight] = deque()
        self.epoch_s: float | None = None
        self.last_sent: Sample | None = None
        self.gap = False
        baud = self.target.identity.baud
        byte_s = BITS_PER_BYTE / baud if baud else 0
        request, answer = step_packet_bytes(self.target.tables.shape)
        self.request_wire_s, self.wire_s = request * byte_s, (request + answer) * byte_s
        self.wire_free_s = 0.0
        self.fastest_s = math.inf

    @property
    def on_a_wire(self) -> bool:
        """A pty or a socket shows itself by answering faster than its baud rate allows."""
        return 0.95 * self.wire_s <= self.fastest_s < math.inf and self.wire_s > 0

    def run(self) -> None:
        for item in self.source.items:
            if isinstance(item, Restart):
                self.drain()
                self.recorder.restart(item)
                self.epoch_s = self.last_sent = None  # each trial has a clock of its own
            elif item:
                self.offer(item)
            elif self.in_flight:
                self.take(self.client.poll())
        self.drain()

    def offer(self, sample: Sample) -> None:
        if self.epoch_s is None:
            self.epoch_s = perf_counter() - sample.time_s
        # A camera's own delay, which may be more than a frame, is no fault of the link.
        due_s = perf_counter() if sample.captured_s else self.epoch_s + sample.time_s
        self.listen_until(due_s)
        time.sleep(max(0, due_s - perf_counter()))
        if self.in_flight and (
            len(self.in_flight) >= _MOST_IN_FLIGHT
            or perf_counter() > self.in_flight[0].request.sent_s + self.wire_s + STALE_S
        ):
            self.drain()
        self.recorder.tally.dropped += sample.skipped
        now = perf_counter()
        # On a wire that is nearly full, a queue would make every later frame late too.
        queued = self.on_a_wire and max(now, self.wire_free_s) > due_s + self.interval_s
        if queued or now > due_s + STALE_S:
            self.recorder.tally.dropped += 1
            self.gap = True
            return
        if self.gap and self.last_sent:
            dt = sample.time_s - self.last_sent.time_s
            sample = sample._replace(sense=changed_sense(sample.sense, dt=dt))
        self.last_sent, self.gap = sample, False
        self.wire_free_s = max(now, self.wire_free_s) + self.request_wire_s
        request = self.client.send("step", sample.sense + sample.data)
        self.in_flight.append(_Flight(request, sample, due_s))
        self.take(self.client.poll())
        if self.source.steer:  # the world moves on with the newest command that has arrived
            self.listen_until(due_s + self.interval_s)

    def listen_until(self, deadline_s: float) -> None:
        while self.in_flight and perf_counter() < deadline_s:
            self.take(self.client.poll())

    def drain(self) -> None:
        """Repeats the newest request until its answer settles the fate of them all."""
        if self.in_flight:
            self.take(list(self.client.insist(self.in_flight[-1].request)))

    def take(self, answers: list[Answer]) -> None:
        for answer in answers:
            if any(flight.request.key == answer.key for flight in self.in_flight):
                try:
                    self.settle(answer)
                except Rebooted:
                    self.recorder.tally.dropped += len(self.in_flight)
                    frame = self.in_flight[0].sample.frame
                    self.in_flight.clear()
                    self.recorder.recover(frame)

    def settle(self, answer: Answer) -> None:
        flight = next(flight for flight in self.in_flight if flight.request.key == answer.key)
        reply = self.target.reply(answer, flight.request.sent_s)
        while (earlier := self.in_flight.popleft()) is not flight:
            self.recorder.tally.dropped += 1
            age = (flight.request.sequence - earlier.request.sequence) & 0xFFFF
            if reply.history >> age & 1:
                self.recorder.accept_unanswered(earlier.sample)
        self.fastest_s = min(self.fastest_s, reply.round_trip_s)
        latency_s = answer.received_s - flight.due_s
        late = latency_s > self.interval_s + (self.wire_s if self.on_a_wire else 0)
        self.recorder.accept(flight.sample, reply, latency_s, late)
        if self.source.steer:
            self.source.steer(reply.output)
