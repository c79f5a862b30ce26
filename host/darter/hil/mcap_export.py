"""A log as MCAP with JSON messages, which PlotJuggler and Foxglove both open."""

import json
from base64 import b64encode
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from mcap.writer import Writer

from darter.brains import Columns
from darter.errors import InputError
from darter.hil.log import Log, Stretch
from darter.hil.log_format import Flag
from darter.progress import Progress, silent

_IMAGE_FIELDS = {
    "timestamp": {
        "type": "object",
        "properties": {"sec": {"type": "integer"}, "nsec": {"type": "integer"}},
    },
    "frame_id": {"type": "string"},
    "width": {"type": "integer"},
    "height": {"type": "integer"},
    "encoding": {"type": "string"},
    "step": {"type": "integer"},
    "data": {"type": "string", "contentEncoding": "base64"},
}


def export_mcap(log: Log, out: Path, progress: Progress = silent) -> int:
    """Writes /command, /timing, and where the log has them /truth and /eye. Gives the frames."""
    try:
        start_ns = round(datetime.fromisoformat(log.about["started"]).timestamp() * 1e6) * 1000
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{log.folder}: the log is damaged: it has no start time") from None
    if out.exists():
        raise InputError(f"{out} exists already: name another file")
    with out.open("xb") as file:
        try:
            _write(Writer(file), log, start_ns, progress)
        except BaseException:
            out.unlink()
            raise
    return len(log)


def _write(writer: Writer, log: Log, start_ns: int, progress: Progress) -> None:
    writer.start(library="darter")
    writer.add_metadata("darter", {key: json.dumps(value) for key, value in log.about.items()})
    writer.add_attachment(
        start_ns, start_ns, "tables.bin", "application/octet-stream", log.tables.block
    )
    channels = {
        topic: _channel(writer, topic, f"darter.{topic.title()}", _fields(columns))
        for topic, columns in (_topics(log[:1]) if len(log) else {}).items()
    }
    pictured = log.inputs.ndim == 3
    if pictured:
        channels["eye"] = _channel(writer, "eye", "foxglove.RawImage", _IMAGE_FIELDS)
    done = 0
    for piece in log.pieces():
        progress("Writing MCAP", done, len(log))
        times = (start_ns + np.rint(piece.time_s * 1e9).astype(np.int64)).tolist()
        streams = {topic: _rows(columns) for topic, columns in _topics(piece).items()}
        if pictured:
            streams["eye"] = _images(piece, times)
        unanswered = piece.flagged(Flag.UNANSWERED).tolist()
        for time_ns, lost, *messages in zip(times, unanswered, *streams.values(), strict=True):
            for topic, message in zip(streams, messages, strict=True):
                if not (lost and topic in ("command", "timing")):
                    writer.add_message(channels[topic], time_ns, message.encode(), time_ns, done)
            done += 1
    writer.finish()  # type: ignore[no-untyped-call]


def _topics(piece: Stretch) -> dict[str, Columns]:
    flags = {"late": piece.flagged(Flag.LATE), "mismatch": piece.flagged(Flag.MISMATCH)}
    topics = {"command": piece.commands, "timing": piece.timing | flags, "truth": piece.truth}
    return {topic: columns for topic, columns in topics.items() if columns}


def _fields(columns: Columns) -> dict[str, dict[str, str]]:
    kinds = {"b": "boolean", "i": "integer", "u": "integer", "f": "number"}
    return {name: {"type": kinds.get(c.dtype.kind, "string")} for name, c in columns.items()}


def _channel(writer: Writer, topic: str, schema: str, fields: Mapping[str, Any]) -> int:
    text = json.dumps({"title": schema, "type": "object", "properties": fields})
    schema_id = writer.register_schema(schema, "jsonschema", text.encode())
    return writer.register_channel(f"/{topic}", "json", schema_id)


def _rows(columns: Columns) -> Iterator[str]:
    """JSON has no NaN, so a value that is missing is left out."""
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield json.dumps(
            {n: value for n, value in zip(columns, row, strict=True) if value == value}
        )


def _images(piece: Stretch, times: list[int]) -> Iterator[str]:
    _, height, width = piece.inputs.shape
    fixed = {
        "frame_id": "eye",
        "width": width,
        "height": height,
        "encoding": "mono8",
        "step": width,
    }
    for frame, time_ns in zip(piece.inputs, times, strict=True):
        stamp = dict(zip(("sec", "nsec"), divmod(time_ns, 10**9), strict=True))
        yield json.dumps(fixed | {"timestamp": stamp, "data": b64encode(frame.tobytes()).decode()})
