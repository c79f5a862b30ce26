"""Requests and answers over any byte stream, with retries."""

import time
from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple, Protocol

from darter._node import Receiver, pack
from darter.errors import RunError
from darter.hil.messages import ENVELOPE, KINDS, VERDICTS, Identity

POLL_S = 0.0005
PATIENCE_S = 3.0
"""How long a board may say nothing. It covers a watchdog's timeout and the reboot after it."""

_FIRST_RETRY_S = 0.1
_LEAST_TRIES = 3  # so that a host that was suspended does not blame the board
_LONGEST_ANSWER = 1 << 20
_HEARD_BYTES = 4096
BITS_PER_BYTE = 10  # with the start and stop bits


class Stream(Protocol):
    """The part of a pyserial port that the link uses."""

    timeout: float | None

    @property
    def in_waiting(self) -> int: ...
    def write(self, data: bytes, /) -> int | None: ...
    def read(self, size: int, /) -> bytes: ...
    def close(self) -> None: ...


class Silence(RunError):
    """The board did not answer."""


class Request(NamedTuple):
    key: tuple[int, int, int]
    """Its kind, sequence number and timestamp, which its answer repeats."""
    packet: bytes
    sent_s: float

    @property
    def sequence(self) -> int:
        return self.key[1]


class Answer(NamedTuple):
    key: tuple[int, int, int]
    verdict: str
    body: bytes
    received_s: float


class Client:
    """The host's side of the link. Times are those of time.perf_counter."""

    def __init__(self, stream: Stream, baud: int = 0) -> None:
        stream.timeout = POLL_S  # once: each change reconfigures a real port
        self.stream = stream
        self.baud = baud
        self.retries = 0
        self.echoes = 0
        self.heard = b""
        """The first bytes that arrived, for a diagnosis."""
        self.usual_answer_bytes = 1
        self._unread = 0
        self._receiver = Receiver(_LONGEST_ANSWER)
        self._sequence = 0

    @property
    def faults(self) -> dict[str, int]:
        return self._receiver.faults | {"retries": self.retries}

    def wire_s(self, size: int) -> float:
        return size * BITS_PER_BYTE / self.baud if self.baud else 0.0

    def send(self, kind: str, body: bytes = b"") -> Request:
        now = perf_counter()
        self._sequence = (self._sequence + 1) & 0xFFFF
        key = (KINDS[kind], self._sequence, int(now * 1e6) & 0xFFFFFFFF)
        request = Request(key, pack(ENVELOPE.pack(key[0], 0, key[1], key[2]) + body), now)
        self._write(request)
        return request

    def poll(self) -> list[Answer]:
        """The answers that arrive within POLL_S."""
        started = perf_counter()
        try:
            # Asking for a whole answer saves a call a byte on ports that cannot count their bytes.
            data = self.stream.read(max(self._unread, self.stream.in_waiting, 1))
        except OSError as error:
            raise _lost(error) from None
        now = perf_counter()
        if not data:
            if now < started + POLL_S:  # a board in this process does not block
                time.sleep(started + POLL_S - now)
            return []
        self._unread -= len(data)
        if len(self.heard) < _HEARD_BYTES:
            self.heard += data
        answers = []
        for message in self._receiver.feed(data):
            if len(message) < ENVELOPE.size:
                continue
            kind, verdict, sequence, time_us = ENVELOPE.unpack_from(message)
            if verdict:
                name = VERDICTS.get(verdict, "unknown")
                key = (kind, sequence, time_us)
                answers.append(Answer(key, name, message[ENVELOPE.size :], now))
            else:
                self.echoes += 1
        return answers

    def insist(self, request: Request, patience_s: float | None = None) -> Iterator[Answer]:
        """Repeats the last request until it is answered, yielding every answer up to that one."""
        patience_s = patience_s or PATIENCE_S
        give_up = perf_counter() + patience_s
        wait = min(_FIRST_RETRY_S, patience_s / _LEAST_TRIES)
        tries = 1
        while True:
            retry = perf_counter() + wait + self.wire_s(len(request.packet) + self._unread)
            overdue = False
            while not overdue:
                overdue = perf_counter() > retry
                for answer in self.poll():
                    yield answer
                    if answer.key == request.key:
                        return
            if tries >= _LEAST_TRIES and perf_counter() > give_up:
                raise Silence(
                    f"the board has not answered for {patience_s:g} s: check its cable and power"
                )
            tries += 1
            self.retries += 1
            wait = min(wait * 1.5, patience_s / _LEAST_TRIES)
            self._write(request)

    def ask(self, kind: str, body: bytes = b"", patience_s: float | None = None) -> Answer:
        *_, answer = self.insist(self.send(kind, body), patience_s)
        return answer

    def identify(self, patience_s: float | None = None) -> Identity:
        return Identity.parse(self.ask("hello", patience_s=patience_s).body)

    def _write(self, request: Request) -> None:
        self._unread = self.usual_answer_bytes if request.key[0] == KINDS["step"] else 1
        try:
            self.stream.write(request.packet)
        except OSError as error:
            raise _lost(error) from None


def _lost(error: OSError) -> RunError:
    return RunError(f"the port stopped working: was its cable pulled? ({error})")
