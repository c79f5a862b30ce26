"""Checks that an owner can run on a board of their own, in under a minute."""

import math
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from darter._core import encode_sense
from darter._node import pack
from darter.config import Config
from darter.errors import InputError, RunError
from darter.hil.budget import highest_fps
from darter.hil.messages import CHUNK_BYTES, ENVELOPE, KINDS, NO_SENSE, SPAN
from darter.hil.recorder import record
from darter.hil.session import run_session
from darter.hil.sources import open_source
from darter.hil.sources.base import Sample, Source
from darter.hil.targets import Target
from darter.progress import Progress, silent

_MOST_FRAMES = 2000
_DAMAGED_PACKETS = 20
_CLOCK_TOLERANCE = 0.05
_USABLE_SHARE = 0.96  # of the wire, which is what 21×21 at 200 frames/s takes of 1 Mbaud


class Check(NamedTuple):
    name: str
    passed: bool | None
    """None if it does not apply to this target."""
    detail: str


Finding = tuple[bool | None, str]


def selftest(
    target: Target, config: Config, seconds: float, progress: Progress = silent
) -> list[Check]:
    """`seconds` is about how long each of the three longer checks may take."""
    if not 0.05 <= seconds <= 600:
        raise InputError(f"--seconds must be from 0.05 to 600, not {seconds:g}")
    tester = _Tester(target, config, seconds)
    steps: dict[str, Callable[[], Finding]] = {
        "start-up": tester.start_up,
        "hunting": tester.hunting,
        "extremes": tester.extremes,
        "real time": tester.real_time,
        "clock": tester.clock,
        "clean line": tester.clean_line,
        "damage": tester.damage,
        "table load": tester.table_load,
    }
    checks: list[Check] = []
    for name, step in steps.items():
        progress("Testing the board", len(checks), len(steps))
        try:
            checks.append(Check(name, *step()))
        except RunError as error:
            return [*checks, Check(name, False, str(error))]
    return checks


class _Tester:
    def __init__(self, target: Target, config: Config, seconds: float) -> None:
        self.target = target
        self.config = config
        self.seconds = seconds
        self.shape = target.tables.shape
        self.faults_before = self.faults()
        self.fps = 1e6 / self.shape.interval_us if self.shape.interval_us else config.camera.fps
        if baud := target.identity.baud:
            self.fps = min(self.fps, _USABLE_SHARE * highest_fps(self.shape, baud))
        self.frames = min(_MOST_FRAMES, math.ceil(seconds * self.fps))
        self.keeps_time = not target.name.startswith("emu:")

    def faults(self) -> dict[str, int]:
        host = {f"host's {name}": count for name, count in self.target.client.faults.items()}
        return self.target.identify().faults | host

    def noise(self) -> Iterator[Sample]:
        """Black, white and random inputs, with wild turns. White is the longest on the wire."""
        random = np.random.default_rng(0)
        size = self.shape.input_bytes
        for frame, plain in zip(range(self.frames), cycle([b"\0", b"\xff", None, None])):
            data = plain * size if plain else random.bytes(size)
            sense = encode_sense(random.uniform(-30, 30, 3).tolist())
            yield Sample(frame, frame / self.fps, data, sense)

    def compare(self, source: Source, realtime: bool = False) -> Finding:
        result = run_session(self.target, source, frames=self.frames, realtime=realtime)
        if result["interrupted"]:
            raise KeyboardInterrupt
        wrong = result["mismatches"] + result["reboots"] + result["dropped"]
        detail = "{frames} frames, {mismatches} different from the desktop, {reboots} restarts"
        if realtime:
            wrong += result["late"] > 0.01 * result["frames"]
            detail += f" at {self.fps:.0f} frames/s; " + "{dropped} dropped, {late} late"
        return not wrong, detail.format(**result)

    def start_up(self) -> Finding:
        board = self.target.identity
        clock = f" at {board.clock_hz / 1e6:g} MHz" if board.clock_hz else ""
        crashed = board.boot_cause in ("hard_fault", "watchdog", "brownout")
        return not crashed, f"{board.board}{clock}, last started by: {board.boot_story}"

    def hunting(self) -> Finding:
        if not self.shape.steers:
            return None, "this brain does not steer"
        with open_source("sim", self.target.tables, self.config) as source:
            return self.compare(source)

    def extremes(self) -> Finding:
        return self.compare(Source(self.noise(), self.fps))

    def real_time(self) -> Finding:
        if not self.keeps_time:
            return None, "an emulator has a time of its own"
        return self.compare(Source(self.noise(), self.fps), realtime=True)

    def clock(self) -> Finding:
        """A wrong crystal setting would make every stage time wrong."""
        if not self.keeps_time:
            return None, "an emulator has a time of its own"
        readings = []
        for pause in (min(1.0, self.seconds), 0.0):
            tries = [
                (self.target.exchange(bytes(self.shape.input_bytes)), time.perf_counter())
                for _ in range(5)
            ]
            reply, now = min(tries, key=lambda attempt: attempt[0].round_trip_s)
            readings.append((reply.start_tick + reply.step_ticks, now))
            time.sleep(pause)
        (first_tick, first_s), (last_tick, last_s) = readings
        measured = (last_tick - first_tick) % 2**32 / (last_s - first_s)
        stated = self.target.identity.tick_hz
        detail = f"its timer claims {stated / 1e6:g} MHz and runs at {measured / 1e6:.4g}"
        return abs(measured - stated) < _CLOCK_TOLERANCE * stated, detail

    def clean_line(self) -> Finding:
        new = {name: count - self.faults_before[name] for name, count in self.faults().items()}
        # A retry with nothing lost only means that the host or the board was slow once.
        harmless = ("host's retries", "repeated")
        seen = [
            f"{n} {name.replace('_', ' ')}" for name, n in new.items() if n and name not in harmless
        ]
        stack = f"; peak stack {self.target.identity.peak_stack_bytes} bytes"
        return not seen, (", ".join(seen) or "no bytes lost or damaged") + stack

    def damage(self) -> Finding:
        """A damaged input that the brain took would show in the history of the next answer."""
        client, rejections = self.target.client, ("bad_crc", "cut_short", "too_long")
        before, taken = self.faults(), 0
        with record(self.target, None) as recorder:
            for index, sample in zip(range(_DAMAGED_PACKETS), cycle(self.noise())):
                sequence = client.ask("hello").key[1]
                envelope = ENVELOPE.pack(KINDS["step"], 0, sequence, 0)
                packet = bytearray(pack(envelope + NO_SENSE + sample.data))
                packet[1 + index * (len(packet) - 2) // _DAMAGED_PACKETS] ^= 1 << index % 8
                client.stream.write(bytes(packet))
                taken += recorder.feed(sample).history >> 1 & 1
        after = self.faults()
        counted = sum(after[name] - before[name] for name in rejections)
        passed = counted >= _DAMAGED_PACKETS and not taken and not recorder.tally.mismatches
        return passed, f"of {_DAMAGED_PACKETS} damaged packets, {taken} were obeyed"

    def table_load(self) -> Finding:
        if self.target.identity.room_bytes < CHUNK_BYTES:
            return None, "it has no spare RAM for tables"
        client, piece = self.target.client, self.target.tables.block[: CHUNK_BYTES // 4]
        client.ask("stage_tables", SPAN.pack(0, len(piece)) + piece)
        refused = client.ask("adopt_tables", SPAN.pack(0, len(piece))).verdict == "bad_tables"
        if refused and self.target.identify().hash == self.target.tables.hash:
            return True, "a load that was cut short left the old tables in force"
        return False, "a load that was cut short was not refused"
