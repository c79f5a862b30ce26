"""Writes a log so that whatever ends the run, all but its last moment can be read."""

import csv
import io
import json
import math
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from darter.errors import InputError, RunError
from darter.hil import log_format as form
from darter.hil.messages import STAGES, flat_struct
from darter.tables import Tables

_FLUSH_S = 0.04
_BACKLOG_BYTES = 8 << 20


def check_unused(folder: Path) -> None:
    """Refuses a folder that holds a log. Other files may share it."""
    if any((folder / name).exists() for name in form.FILES):
        raise InputError(f"{folder} already holds a log, which is never overwritten: name another")


class LogWriter:
    """A thread writes what has been added every 40 ms, so a slow disk does not delay a frame."""

    def __init__(
        self, folder: Path, tables: Tables, about: Mapping[str, Any], truth_columns: Sequence[str]
    ) -> None:
        check_unused(folder)
        self.folder = folder
        self._tables = tables
        self._heading = flat_struct(form.heading_dtype(len(truth_columns)))
        self._dtype = form.record_dtype(tables.shape, len(truth_columns))
        self._records: list[bytes] = []
        self._events: list[bytes] = []
        self._failure: BaseException | None = None
        self._writing = threading.Lock()
        self._closing = threading.Event()
        header = {
            "format": form.FORMAT,
            "darter": version("darter"),
            "started": datetime.now(UTC).isoformat(),
            "stages": STAGES,
            "truth_columns": truth_columns,
        }
        names = form.command_columns(tables, np.zeros(1, self._dtype))
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._files = {n: stack.enter_context((folder / n).open("xb", 0)) for n in form.FILES}
            self._append(form.TABLES, tables.block)
            self._append(form.COMMANDS, _csv([names]))
            self._append(form.ABOUT, _json(header | dict(about), indent=2))
            self._open_files = stack.pop_all()
        self._thread = threading.Thread(target=self._keep_flushing, daemon=True)
        self._thread.start()

    def add(self, heading: Iterable[float], payload: bytes) -> None:
        """One record: the numbers of heading_dtype, flat, then its sense, input and output."""
        if len(self._records) * self._dtype.itemsize > _BACKLOG_BYTES:
            self._flush()
        if self._failure:
            raise self._failure
        self._records.append(self._heading.pack(*heading) + payload)

    def add_event(self, event: str, **details: Any) -> None:
        self._events.append(_json({"event": event} | details))

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        with self._open_files:
            self._flush()
        if self._failure:
            raise self._failure

    def _keep_flushing(self) -> None:
        while not self._closing.wait(_FLUSH_S):
            self._flush()

    def _flush(self) -> None:
        with self._writing:
            if self._failure:
                return
            # Events first, so that none is written before the records that it speaks of.
            events, records = _take(self._events), _take(self._records)
            try:
                if records:
                    self._append(form.RECORDS, records)
                    self._append(form.COMMANDS, self._rows(records))
                self._append(form.EVENTS, events)
            except Exception as error:
                self._failure = error

    def _rows(self, data: bytes) -> bytes:
        records = np.frombuffer(data, self._dtype)
        answered = records["flags"] & form.Flag.UNANSWERED.value == 0
        columns = [c[answered] for c in form.command_columns(self._tables, records).values()]
        cells = [np.where(c != c, np.array(None), c) if c.dtype.kind == "f" else c for c in columns]
        return _csv(zip(*(column.tolist() for column in cells), strict=True))

    def _append(self, name: str, data: bytes) -> None:
        """All of the data or, on a full disk, none of it."""
        file = self._files[name]
        size, rest = file.tell(), memoryview(data)
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError as error:
            with suppress(OSError):
                file.truncate(size)
            raise RunError(
                f"cannot write {self.folder / name}: {error.strerror}. What was logged is kept"
            ) from None


def _take(queue: list[bytes]) -> bytes:
    """Empties a list to which another thread may be appending."""
    taken = queue[:]
    del queue[: len(taken)]
    return b"".join(taken)


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _json(value: Any, indent: int | None = None) -> bytes:
    return (json.dumps(_plain(value), indent=indent, default=str) + "\n").encode()


def _plain(value: Any) -> Any:
    """JSON has no NaN, and knows nothing of NumPy or of the names in a tuple."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
