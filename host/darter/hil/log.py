"""Reads a log. Its frames are mapped, not loaded, so a log of any length opens at once."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from darter._core import Core
from darter.brains import Bytes, Columns
from darter.errors import InputError
from darter.hil import log_format as form
from darter.hil.log_format import Flag, Records
from darter.hil.messages import STAGES
from darter.tables import Tables

if TYPE_CHECKING:
    from darter.config import Config

MAX_TEXT_BYTES = 256 << 20

_PIECE_BYTES = 8 << 20
_LONGEST_S = 1e9


def _written(records: Records) -> Records:
    """After a power cut, a file can end in zeros that were never written. They are not frames."""
    count = len(records)
    while count and not records[count - 1].tobytes().lstrip(b"\0"):
        count -= 1
    return records[:count]


class Stretch:
    """Some of a log's frames. Every array has an entry a frame."""

    def __init__(self, log: "Log", records: Records) -> None:
        self.log = log
        self.records = records

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, part: slice) -> "Stretch":
        return Stretch(self.log, self.records[part])

    def pieces(self) -> Iterator["Stretch"]:
        """Consecutive stretches of a few megabytes."""
        count = max(1, _PIECE_BYTES // self.records.itemsize)
        return (self[start : start + count]._checked() for start in range(0, len(self), count))

    def _checked(self) -> "Stretch":
        """Records carry no checksum, but bytes from elsewhere seldom pass for a heading."""
        time_s = self.records["time_s"]
        sound = (self.records["flags"] <= sum(Flag)) & (time_s >= 0) & (time_s < _LONGEST_S)
        if not sound.all():
            raise InputError(
                f"{self.log.folder}: the log is damaged ({form.RECORDS} has impossible records)"
            )
        return self

    def flagged(self, flag: Flag) -> NDArray[np.bool_]:
        return np.asarray(self.records["flags"] & flag.value, bool)

    @property
    def time_s(self) -> NDArray[np.float64]:
        """From the start of the log, not of the trial."""
        return np.array(self.records["time_s"], np.float64)

    @property
    def inputs(self) -> Bytes:
        """Shaped (n, height, width) if they are frames, and (n, bytes) otherwise."""
        shape, inputs = self.log.tables.shape, self.records["input"]
        pictured = shape.width * shape.height == shape.input_bytes
        frames: Any = inputs.reshape(-1, shape.height, shape.width) if pictured else inputs
        return np.asarray(frames, np.uint8)

    @property
    def gyro(self) -> NDArray[np.float64]:
        return form.gyro_of(self.records)

    @cached_property
    def commands(self) -> Columns:
        """The columns of commands.csv. An UNANSWERED frame, which has no row there, holds zeros."""
        return form.command_columns(self.log.tables, self.records)

    @property
    def truth(self) -> Columns:
        """Where the hunter and its prey really were; empty unless the world was simulated."""
        return dict(zip(self.log.truth_columns, np.array(self.records["truth"]).T, strict=True))

    @property
    def timing(self) -> Columns:
        """latency_s on the host's clock; step_s and each stage's seconds on the target's."""
        ticks = {"step": self.records["step_ticks"]}
        ticks |= dict(zip(STAGES, self.records["stage_ticks"].T, strict=True))
        seconds = {f"{name}_s": count / self.log.tick_hz for name, count in ticks.items()}
        return {"latency_s": np.array(self.records["latency_s"], np.float64)} | seconds


class Trial(Stretch):
    """The frames from one start to the next. A run from a file or camera is a single trial."""

    @property
    def index(self) -> int:
        return int(self.records["trial"][0])

    @property
    def outcome(self) -> dict[str, Any] | None:
        """The simulator's verdict, if the trial had one and ran to its end."""
        return self.log.outcomes.get(self.index)


class Log(Stretch):
    """A log folder, finished or not."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        if not (self.folder / form.ABOUT).is_file():
            raise InputError(f"{folder} is not a darter log: it has no {form.ABOUT}")
        try:
            self.about: dict[str, Any] = json.loads(self._text(form.ABOUT))
            found = int(self.about["format"])
            if found == form.FORMAT:
                self.truth_columns = [str(name) for name in self.about["truth_columns"]]
                self._settings = dict(self.about["config"] or {})
                self.tick_hz = max(1, int(self.about["identity"]["tick_hz"]))
                # What follows the last newline is nothing, or a line that was cut off.
                lines = self._text(form.EVENTS).split("\n")[:-1]
                self.events: list[dict[str, Any]] = [json.loads(line) for line in lines]
                self.outcomes: dict[int, dict[str, Any]] = {
                    e["trial"]: dict(e["outcome"]) for e in self.events if e["event"] == "outcome"
                }
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{folder}: the log is damaged ({error!r})") from None
        if found != form.FORMAT:
            raise InputError(f"{folder} is a log of format {found}: upgrade darter to open it")
        self.tables = Tables.load(self.folder / form.TABLES)
        dtype = form.record_dtype(self.tables.shape, len(self.truth_columns))
        path = self.folder / form.RECORDS
        count = path.stat().st_size // dtype.itemsize
        records = np.memmap(path, dtype, "r", shape=count) if count else np.zeros(0, dtype)
        super().__init__(self, _written(np.asarray(records)))
        next(self.pieces(), None)  # the rest is checked as it is read

    def _text(self, name: str) -> str:
        path = self.folder / name
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise ValueError(f"{name} is over {MAX_TEXT_BYTES >> 20} MiB")
        return path.read_text("utf-8-sig")

    @cached_property
    def config(self) -> "Config | None":
        from darter.config import Config

        return Config.preset("dragonfly").updated(self._settings) if self._settings else None

    @property
    def summary(self) -> dict[str, Any] | None:
        """The totals of the run, or None if it was killed before it could write them."""
        return next((event for event in self.events if event["event"] == "end"), None)

    @cached_property
    def trials(self) -> list[Trial]:
        starts = np.flatnonzero(np.diff(self._checked().records["trial"])) + 1
        return [Trial(self, part) for part in np.split(self.records, starts) if len(part)]

    def replay(self) -> Iterator[tuple[Stretch, Bytes]]:
        """Runs the inputs through the desktop's core, giving each stretch with its outputs."""
        core = Core(self.tables.block)
        for piece in self.pieces():
            for records in np.split(piece.records, np.flatnonzero(piece.flagged(Flag.RESET))):
                if not len(records):
                    continue
                if records["flags"][0] & Flag.RESET.value:
                    core.reset()
                senses, inputs = (np.ascontiguousarray(records[n]) for n in ("sense", "input"))
                yield Stretch(self, records), core.run_raw(senses, inputs)
