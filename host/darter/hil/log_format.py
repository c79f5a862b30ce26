"""What a log folder holds. docs/logs.md describes it for other programs."""

from enum import IntFlag
from typing import Any

import numpy as np
from numpy.typing import NDArray

from darter import brains, layout
from darter._core import Shape
from darter.hil.messages import SENSE, STAGES
from darter.tables import Tables

FORMAT = 1
ABOUT = "log.json"
TABLES = "tables.bin"
RECORDS = "frames.bin"
COMMANDS = "commands.csv"
EVENTS = "events.jsonl"
FILES = (ABOUT, TABLES, RECORDS, COMMANDS, EVENTS)

Records = NDArray[np.void]


class Flag(IntFlag):
    RESET = 1  # the brain was reset just before this input
    UNANSWERED = 2  # the brain took the input, but its output was lost on the way back
    MISMATCH = 4
    LATE = 8


def heading_dtype(truth_columns: int) -> np.dtype[np.void]:
    """The numbers that start a record."""
    return np.dtype(
        [
            ("frame", "<u4"),
            ("trial", "<u4"),
            ("flags", "<u4"),
            ("time_s", "<f8"),
            ("latency_s", "<f4"),
            ("step_ticks", "<u4"),
            ("stage_ticks", "<u4", (len(STAGES),)),
            ("truth", "<f8", (truth_columns,)),
        ]
    )


def record_dtype(shape: Shape, truth_columns: int) -> np.dtype[np.void]:
    """One input that the brain took, and what came of it."""
    sizes = {"sense": SENSE.itemsize, "input": shape.input_bytes, "output": shape.output_bytes}
    payload: list[Any] = [(name, "u1", (size,)) for name, size in sizes.items()]
    return np.dtype(heading_dtype(truth_columns).descr + payload)


def gyro_of(records: Records) -> NDArray[np.float64]:
    """Body rates in rad/s, a row a record; NaN where there was no reading."""
    senses = np.ascontiguousarray(records["sense"]).view(SENSE)[:, 0]
    given = senses["flags"] & layout.constant("DARTER_SENSE_GYRO")
    return np.where(given[:, None], senses["gyro"] / layout.constant("DARTER_RATE_ONE"), np.nan)


def command_columns(tables: Tables, records: Records) -> brains.Columns:
    """The columns of commands.csv. It has no timings, so that equal runs give equal files."""
    columns = {"frame": records["frame"], "time_s": records["time_s"]}
    columns |= brains.decode(tables, np.ascontiguousarray(records["output"]))
    if tables.shape.steers:
        columns |= dict(zip(("gyro_x", "gyro_y", "gyro_z"), gyro_of(records).T, strict=True))
    return columns | {"trial": records["trial"]}
