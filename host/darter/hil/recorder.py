"""A pilot that runs on a target, checks it against a desktop copy of the core, and logs it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from darter._core import Command, Core, decode_command, encode_sense
from darter.errors import RunError
from darter.hil.log_format import Flag
from darter.hil.log_writer import LogWriter
from darter.hil.messages import STAGES, Reply
from darter.hil.sources.base import Restart, Sample
from darter.hil.tally import Tally
from darter.hil.targets import Rebooted, Target

if TYPE_CHECKING:
    from darter.config import Config

_MOST_REBOOTS_IN_A_ROW = 3


class Recorder:
    """Made by `record`. It carries on from a reboot with both brains reset, and logs that."""

    def __init__(self, target: Target, log: LogWriter | None, truth_columns: int) -> None:
        self.target = target
        self.tally = Tally()
        self.latest: tuple[Sample, Reply] | None = None
        self.stopped_by: str | None = None
        self._log = log
        self._twin = Core(target.tables.block)
        self._no_truth = (nan,) * truth_columns
        self._trial = self._next_frame = self._reboots_in_a_row = 0
        self._trial_begun = False
        self._time_s = 0.0
        self._next_flags = Flag.RESET.value
        self._reset_brains()

    def reset(self) -> None:
        """Starts a new trial."""
        self._trial += self._trial_begun
        self._trial_begun = False
        self._reset_brains()

    def step(
        self,
        frame: ArrayLike,
        gyro: Iterable[float] | None = None,
        dt: float | None = None,
        truth: Sequence[float] = (),
    ) -> Command:
        """`truth` goes to the log alone."""
        data, sense = self.target.pixels(frame), encode_sense(gyro, dt)
        if self._next_frame:
            self._time_s = round(
                self._time_s + (dt or self.target.tables.shape.interval_us / 1e6), 9
            )
        sample = Sample(self._next_frame, self._time_s, data, sense, truth)
        self._next_frame += 1
        return decode_command(self.feed(sample).output)

    def end_trial(self, outcome: Any) -> None:
        """Logs a NamedTuple or a mapping as the current trial's outcome."""
        self.note("outcome", trial=self._trial, outcome=outcome)

    def restart(self, request: Restart) -> None:
        if request.outcome is not None:
            self.end_trial(request.outcome)
        if request.ends_trial:
            self.reset()
        else:
            self._reset_brains()

    def summary(self) -> dict[str, Any]:
        faults = {"host": self.target.client.faults, "board": self.target.identity.faults}
        return self.tally.summary() | {"faults": faults, "stopped_by": self.stopped_by}

    def note(self, event: str, **details: Any) -> None:
        if self._log:
            self._log.add_event(event, **details)

    def feed(self, sample: Sample) -> Reply:
        """One lock-step exchange, with any brain."""
        try:
            reply = self.target.exchange(sample.data, sample.sense)
        except Rebooted:
            self.recover(sample.frame)
            return self.feed(sample)
        self.accept(sample, reply, reply.round_trip_s)
        return reply

    def recover(self, frame: int | None) -> None:
        self.tally.reboots += 1
        self._reboots_in_a_row += 1
        cause = self.target.identity.boot_story
        self.note("reboot", frame=frame, cause=cause)
        if self._reboots_in_a_row == _MOST_REBOOTS_IN_A_ROW:
            raise RunError(f"{self.target.name} keeps restarting (cause: {cause})")
        self.target.restart()
        self._twin.reset()
        self._next_flags = Flag.RESET.value

    def accept(self, sample: Sample, reply: Reply, latency_s: float, late: bool = False) -> None:
        """Takes the answer to a sample. Samples come in the order in which the brain took them."""
        expected = self._follow(sample)
        flags = Flag.LATE.value if late else 0
        if reply.output != expected:
            flags |= Flag.MISMATCH.value
            self.tally.mismatches += 1
            if self.tally.first_mismatch is None:
                self.tally.first_mismatch = sample.frame
                outputs = {"target": reply.output.hex(), "desktop": expected.hex()}
                self.note("mismatch", frame=sample.frame, **outputs)
        self._write(sample, flags, (latency_s, reply.step_ticks, *reply.stage_ticks), reply.output)
        self.tally.count(latency_s)
        self.tally.late += late
        self._reboots_in_a_row = 0
        if sample.logged_output is not None:
            self.tally.changed = (self.tally.changed or 0) + (reply.output != sample.logged_output)
        self.latest = sample, reply

    def accept_unanswered(self, sample: Sample) -> None:
        """Takes a sample that the brain stepped on, but whose answer was lost."""
        output = bytes(len(self._follow(sample)))
        self._write(sample, Flag.UNANSWERED.value, (nan, 0, *[0] * len(STAGES)), output)

    def _reset_brains(self) -> None:
        try:
            self.target.reset()
        except Rebooted:
            self.recover(None)
        self._twin.reset()
        self._next_flags = Flag.RESET.value

    def _follow(self, sample: Sample) -> bytes:
        sense, data = np.frombuffer(sample.sense, np.uint8), np.frombuffer(sample.data, np.uint8)
        return self._twin.run_raw(sense[None], data[None]).tobytes()

    def _write(self, sample: Sample, flags: int, timing: Sequence[float], output: bytes) -> None:
        if self._log:
            place = (sample.frame, self._trial, flags | self._next_flags, sample.time_s)
            heading = (*place, *timing, *(sample.truth or self._no_truth))
            self._log.add(heading, sample.sense + sample.data + output)
        self._next_flags = 0
        self._trial_begun = True


@contextmanager
def record(
    target: Target,
    folder: Path | None,
    config: "Config | None" = None,
    *,
    truth_columns: Sequence[str] = (),
    **about: Any,
) -> Iterator[Recorder]:
    """Logs to a folder, or with None only compares. Other keywords go into the log's `about`."""
    if folder is None:
        yield Recorder(target, None, 0)
        return
    about |= {
        "target": target.name,
        "identity": asdict(target.identity),
        "config": config.model_dump(mode="json") if config else None,
    }
    log = LogWriter(Path(folder), target.tables, about, truth_columns)
    try:
        recorder = Recorder(target, log, len(truth_columns))
        try:
            yield recorder
        except BaseException as error:
            recorder.stopped_by = str(error) or type(error).__name__
            raise
        finally:
            log.add_event("end", **recorder.summary())
    finally:
        log.close()
