"""Runs a workload on a target, and makes its profile."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from darter import brains
from darter._core import Core
from darter.build.boards import board_names, check_takes_inputs
from darter.config import Config
from darter.errors import InputError
from darter.hil import ports
from darter.hil.budget import highest_fps
from darter.hil.client import BITS_PER_BYTE, Client
from darter.hil.messages import STAGES, Identity, Reply, step_packet_bytes
from darter.hil.sources.base import Restart, Sample, Source
from darter.hil.targets import Target, open_target
from darter.profile import workload
from darter.profile.record import Basis, Cost, Deadlines, Leg, Memory, Profile
from darter.progress import Progress, silent
from darter.tables import Tables

if TYPE_CHECKING:
    from darter.build.firmware import Firmware
    from darter.hil.emulator.chip import Chip
    from darter.profile.counts import StepCounter

_LISTED_FUNCTIONS = 30


@dataclass
class _Run:
    """A target, and the copy of its firmware whose instructions are counted beside it."""

    target: Target
    firmware: "Firmware | None" = None
    chip: "Chip | None" = None
    counter: "StepCounter | None" = None
    replies: list[Reply] = field(default_factory=list)
    mismatches: int = 0
    awake_cycles: int = 0

    @property
    def basis(self) -> Basis:
        """Of the target's own times."""
        return "estimated" if self.chip else "measured"

    def feed(self, source: Source, frames: int, progress: Progress) -> None:
        desktop = Core(self.target.tables.block)
        for item in source.items:
            if isinstance(item, Restart):
                for brain in (self.target, desktop, self.counter):
                    if brain:
                        brain.reset()
            elif item is not None:
                output = self._step(item, desktop)
                if source.steer:
                    source.steer(output)
                progress("Profiling", len(self.replies), min(frames, source.count or frames))
                if len(self.replies) == frames:
                    return
        if not self.replies:
            raise InputError("the source has no frames")

    def _step(self, sample: Sample, desktop: Core) -> bytes:
        before = self.chip.cycles if self.chip else 0
        reply = self.target.exchange(sample.data, sample.sense)
        self.awake_cycles += self.chip.cycles - before if self.chip else 0
        self.replies.append(reply)
        if self.counter:
            self.counter.step(sample.sense, sample.data)
        sense, data = (np.frombuffer(part, np.uint8)[None] for part in (sample.sense, sample.data))
        self.mismatches += desktop.run_raw(sense, data).tobytes() != reply.output
        return reply.output


@contextmanager
def _open_run(
    spec: str, tables: Tables, config: Config, toolchain: str, baud: int | None, progress: Progress
) -> Iterator[_Run]:
    def with_counts(board: str, baud: int | None) -> tuple["Firmware", "StepCounter"]:
        from darter.build.firmware import build_firmware
        from darter.profile.counts import StepCounter

        check_takes_inputs(board)
        firmware = build_firmware(
            board, tables, config, toolchain=toolchain, baud=baud, progress=progress
        )
        return firmware, StepCounter(firmware, tables)

    if spec.startswith("emu:"):
        from darter.hil.emulator import open_image

        firmware, counter = with_counts(spec.removeprefix("emu:"), baud)
        port = open_image(firmware.board, firmware.image)
        client = Client(port)
        yield _Run(Target(spec, client, client.identify(), tables), firmware, port.chip, counter)
        return
    with open_target(spec, tables, config, baud=baud or ports.DEFAULT_BAUD) as target:
        run = _Run(target)
        if target.identity.board in board_names():
            run.firmware, run.counter = with_counts(target.identity.board, target.identity.baud)
        yield run


def profile_target(
    spec: str,
    tables: Tables,
    config: Config,
    *,
    source: str | None = None,
    frames: int = 1000,
    seed: int = 0,
    toolchain: str = "zig",
    baud: int | None = None,
    progress: Progress = silent,
) -> Profile:
    """For a real board, the counts are those of the same build in the emulator."""
    source = source or workload.default_source(tables)
    with (
        workload.open_workload(source, tables, config, seed) as inputs,
        _open_run(spec, tables, config, toolchain, baud, progress) as run,
    ):
        run.feed(inputs, frames, progress)
        identity = run.target.identify()

    tracking = _tracking(tables, run.replies)
    counts = run.counter.counts() if run.counter else None
    if counts and run.chip:  # finer than the emulated timer, and without the cost of reading it
        times = {name: cycles * 1e6 / identity.clock_hz for name, cycles in counts.cycles.items()}
    else:
        ticks = np.array([(*reply.stage_ticks, reply.step_ticks) for reply in run.replies])
        times = dict(zip((*STAGES, "total"), ticks.T * 1e6 / identity.tick_hz, strict=True))
    dearest = counts.by_function.most_common(_LISTED_FUNCTIONS) if counts else []
    interval_us = tables.shape.interval_us
    return Profile(
        target=spec,
        board=identity.board,
        brain=tables.brain,
        hash=f"{tables.hash:08x}",
        toolchain=toolchain if counts else None,
        clock_hz=identity.clock_hz,
        workload=workload.describe(source, tables, config, seed),
        frames=len(run.replies),
        mismatches=run.mismatches,
        instructions=Cost.of("counted", counts.instructions, tracking) if counts else None,
        cycles=Cost.of("estimated", counts.cycles, tracking) if counts else None,
        time_us=Cost.of(run.basis, times, tracking),
        deadlines=Deadlines(
            basis=run.basis,
            interval_us=interval_us,
            missed=int((times["total"] > interval_us).sum()),
            link_fps=round(highest_fps(tables.shape, identity.baud), 1) if identity.baud else None,
        )
        if interval_us
        else None,
        memory=_memory(run, identity),
        round_trip=_round_trip(run, identity, float(times["total"].mean())),
        functions={name: round(total / len(run.replies), 1) for name, total in dearest},
        warnings=run.target.warnings + inputs.warnings + _caveats(run),
    )


def _caveats(run: _Run) -> list[str]:
    if run.firmware and run.firmware.has_slow_tables:
        return [
            "The tables do not fit this board's RAM. The estimated cycles leave out the waits for "
            "its flash, which can make a real step many times slower."
        ]
    return []


def _tracking(tables: Tables, replies: list[Reply]) -> np.typing.NDArray[np.bool_]:
    if not tables.shape.steers:
        return np.zeros(len(replies), bool)
    outputs = np.frombuffer(b"".join(reply.output for reply in replies), np.uint8)
    return brains.decode(tables, outputs.reshape(len(replies), -1))["tracking"].astype(bool)


def _memory(run: _Run, identity: Identity) -> Memory | None:
    if run.firmware is None:
        return None
    return Memory(
        flash_bytes=run.firmware.flash_bytes,
        ram_bytes=run.firmware.ram_bytes,
        stack_bound_bytes=run.firmware.stack_bytes,
        peak_stack_bytes=identity.peak_stack_bytes,
        peak_basis="counted" if run.chip else "measured",
    )


def _round_trip(run: _Run, identity: Identity, step_us: float) -> list[Leg]:
    byte_us = BITS_PER_BYTE * 1e6 / identity.baud if identity.baud else 0
    request_us, answer_us = (size * byte_us for size in step_packet_bytes(identity.shape))
    if run.chip:
        awake_us = run.awake_cycles / len(run.replies) * 1e6 / identity.clock_hz
        # An upper bound: part of this is done while the request is still arriving.
        rest = "the board's decoding and answering", awake_us - step_us
    else:
        total_us = 1e6 * float(np.mean([reply.round_trip_s for reply in run.replies]))
        if total_us < request_us + answer_us + step_us:  # a socket or a pty has no baud rate
            request_us = answer_us = 0
        rest = "the host, any bridge, and decoding", total_us - request_us - answer_us - step_us
    legs: list[tuple[str, float, Basis]] = [
        ("the request on the wire", request_us, "estimated"),
        ("the brain's step", step_us, run.basis),
        ("the answer on the wire", answer_us, "estimated"),
        (*rest, run.basis),
    ]
    return [Leg(name=name, us=round(us, 1), basis=basis) for name, us, basis in legs if us]
