"""The messages of firmware/core/messages.h as Python values."""

import math
import struct
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from darter import layout
from darter._core import Shape
from darter._node import packet_bytes
from darter.errors import RunError

KINDS = {name: value for value, name in layout.enum("darter_kind").items()}
VERDICTS = layout.enum("darter_verdict")
STAGES = tuple(
    name.removeprefix("DARTER_STAGE_").lower()
    for name in layout.constants()
    if name.startswith("DARTER_STAGE_")
)
CHUNK_BYTES = layout.constant("DARTER_CHUNK_BYTES")
SENSE = layout.struct("darter_sense")
NO_SENSE = bytes(SENSE.itemsize)


def flat_struct(record: np.dtype[np.void]) -> struct.Struct:
    """An unpadded record of numbers for `struct`, which is far quicker than NumPy on just one."""
    codes = {"u1": "B", "u2": "H", "u4": "I", "f4": "f", "f8": "d"}
    fields = [record[name] for name in record.names or ()]
    return struct.Struct("<" + "".join(codes[f.base.str[1:]] * math.prod(f.shape) for f in fields))


ENVELOPE = flat_struct(layout.struct("darter_envelope"))
SPAN = flat_struct(layout.struct("darter_span"))
_STEP_RECORD = flat_struct(layout.struct("darter_step_record"))


def step_packet_bytes(shape: Shape) -> tuple[int, int]:
    """The most bytes on the wire for one input, and for its output."""
    return (
        packet_bytes(ENVELOPE.size + SENSE.itemsize + shape.input_bytes),
        packet_bytes(ENVELOPE.size + _STEP_RECORD.size + shape.output_bytes),
    )


def changed_sense(sense: bytes, *, dt: float | None = None, label: int | None = None) -> bytes:
    """An encoded sense with another interval in seconds, or with the class of its input."""
    record = np.frombuffer(sense, SENSE).copy()
    if dt is not None:
        record["dt_us"] = min(max(1, round(dt * 1e6)), 0xFFFFFFFF)
    if label is not None:
        record["flags"] |= layout.constant("DARTER_SENSE_LABEL")
        record["label"] = label
    return record.tobytes()


class Reply(NamedTuple):
    """What a target made of one input. Ticks count at its identity's tick_hz."""

    output: bytes
    round_trip_s: float
    history: int
    start_tick: int
    step_ticks: int
    stage_ticks: tuple[int, ...]
    """In the order of STAGES."""

    @classmethod
    def parse(cls, body: bytes, shape: Shape, round_trip_s: float) -> Self:
        if len(body) != _STEP_RECORD.size + shape.output_bytes:
            raise RunError("the board's output has the wrong length: flash it again")
        history, start, ticks, *stages = _STEP_RECORD.unpack_from(body)
        return cls(body[_STEP_RECORD.size :], round_trip_s, history, start, ticks, tuple(stages))


@dataclass(frozen=True)
class Identity:
    """What a board says of itself. A baud of 0 means that there is no wire."""

    protocol: int
    hash: int
    brain: str
    shape: Shape
    room_bytes: int
    board: str
    clock_hz: int
    tick_hz: int
    baud: int
    boot_cause: str
    fault_address: int
    fault_status: int
    peak_stack_bytes: int
    faults: dict[str, int]

    @classmethod
    def parse(cls, body: bytes) -> Self:
        theirs, ours = int.from_bytes(body[:4], "little"), layout.constant("DARTER_PROTOCOL")
        if theirs != ours or len(body) != layout.struct("darter_identity").itemsize:
            raise RunError(
                f"the board's firmware speaks protocol {theirs} and this darter speaks {ours}: "
                "build and flash it again with `darter flash`"
            )
        fields = _plain(layout.unpack("darter_identity", body))
        fields |= fields.pop("board")
        fields["board"] = fields.pop("name")
        fields["shape"] = Shape(**fields["shape"])
        fields["boot_cause"] = layout.enum("darter_boot_cause").get(fields["boot_cause"], "unknown")
        fields["faults"] |= {n: fields.pop(n) for n in ("uart_overruns", "refused", "repeated")}
        return cls(**fields)

    @property
    def boot_story(self) -> str:
        """Why it last started, in words."""
        story = self.boot_cause.replace("_", " ")
        if self.boot_cause == "hard_fault":
            story += f" at {self.fault_address:#010x}, status {self.fault_status:#x}"
        return story


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return "".join(c if c.isprintable() else "?" for c in value.decode("ascii", "replace"))
    names = value.dtype.names
    return {name: _plain(value[name]) for name in names} if names else int(value)
