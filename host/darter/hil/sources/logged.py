"""An earlier log's inputs, with its gyro readings, intervals and resets."""

from collections.abc import Iterator

import numpy as np

from darter.errors import InputError
from darter.hil.log import Log
from darter.hil.log_format import Flag
from darter.hil.messages import SENSE, changed_sense
from darter.hil.sources.base import Item, Restart, Sample, Source
from darter.tables import Tables


def open_log(log: Log, tables: Tables, usual_fps: float) -> Source:
    """On other tables than its own, the world's truth and outcomes no longer hold, and are left."""
    if not len(log):
        raise InputError(f"{log.folder} is a log of no frames")
    intervals = np.diff(log[:1000].time_s)
    typical = float(np.median(intervals)) if len(intervals) else 0
    source = Source(_items(log), 1 / typical if typical > 0 else usual_fps, len(log))
    if tables.hash == log.tables.hash:
        source.truth_columns = log.truth_columns
    else:
        source.items = _adapted(log, tables, source.warnings)
    return source


def _items(log: Log) -> Iterator[Item]:
    trial = int(log.records["trial"][0])
    for piece in log.pieces():
        names = ("frame", "time_s", "trial", "flags", "truth")
        numbers = zip(*(piece.records[name].tolist() for name in names), strict=True)
        payloads = zip(*(piece.records[name] for name in ("input", "sense", "output")), strict=True)
        for (frame, time_s, now, flags, truth), payload in zip(numbers, payloads, strict=True):
            if now != trial:
                yield Restart(True, log.outcomes.get(trial))
            elif flags & Flag.RESET.value:
                yield Restart(False)
            trial = now
            data, sense, output = (part.tobytes() for part in payload)
            logged = None if flags & Flag.UNANSWERED.value else output
            yield Sample(frame, time_s, data, sense, truth, logged_output=logged)
    yield Restart(True, log.outcomes.get(trial))


def _adapted(log: Log, tables: Tables, warnings: list[str]) -> Iterator[Item]:
    from darter.hil.sources.pictures import Framer

    old, new = log.tables.shape, tables.shape
    if old.width and new.width:
        framer = Framer(tables, log.folder, warnings)
    elif (log.tables.brain, old.input_bytes) != (tables.brain, new.input_bytes):
        raise InputError(f"{log.folder} holds inputs for a different brain ({log.tables.brain})")

    def adapt(item: Item) -> Item:
        if not isinstance(item, Sample):
            return item and item._replace(outcome=None)
        data, sense = item.data, item.sense
        if old.width and new.width:
            data = framer(np.frombuffer(data, np.uint8).reshape(old.height, old.width))
        if old.interval_us != new.interval_us and not np.frombuffer(sense, SENSE)["dt_us"][0]:
            sense = changed_sense(sense, dt=old.interval_us / 1e6)
        same_outputs = (log.tables.brain, old.output_bytes) == (tables.brain, new.output_bytes)
        logged = item.logged_output if same_outputs else None
        return item._replace(data=data, sense=sense, truth=(), logged_output=logged)

    return map(adapt, _items(log))
