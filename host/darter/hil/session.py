"""One run of a source through a target, from the link budget to its totals."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from darter.hil.budget import check_budget
from darter.hil.lockstep import run_lockstep
from darter.hil.realtime import run_realtime
from darter.hil.recorder import Recorder, record
from darter.hil.sources.base import Item, Sample, Source
from darter.hil.sources.read_ahead import read_ahead
from darter.hil.targets import Target
from darter.progress import Progress, silent

if TYPE_CHECKING:
    from darter.config import Config

Watcher = Callable[[Recorder], AbstractContextManager[object]]

_REPORT_EVERY = 64
_SIGNALS: dict[int, str] = {signal.SIGINT: "Ctrl-C", signal.SIGTERM: "SIGTERM"}


def run_session(
    target: Target,
    source: Source,
    log: Path | None = None,
    config: "Config | None" = None,
    *,
    frames: int | None = None,
    realtime: bool = False,
    progress: Progress = silent,
    watcher: Watcher = nullcontext,
    about: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Runs until the source ends, `frames` have been offered, or Ctrl-C."""
    if realtime:
        check_budget(target.tables.shape, target.identity.baud, source.fps)
    run = run_realtime if realtime else run_lockstep
    about = {**(about or {}), "realtime": realtime, "source_fps": source.fps}
    with (
        read_ahead(source) if realtime else nullcontext(source) as source,
        record(target, log, config, truth_columns=source.truth_columns, **about) as recorder,
        _stopping_at_a_signal(recorder),
    ):
        started = perf_counter()
        with watcher(recorder):
            run(recorder, replace(source, items=_counted(recorder, source, frames, progress)))
        seconds = perf_counter() - started
        target.identify()
    return recorder.summary() | {
        "seconds": round(seconds, 3),
        "fps": round(recorder.tally.frames / seconds, 1),
        "interrupted": recorder.stopped_by is not None,
        "warnings": target.warnings + source.warnings,
    }


@contextmanager
def _stopping_at_a_signal(recorder: Recorder) -> Iterator[None]:
    """The first Ctrl-C lets the frames in flight finish. A second one acts as usual."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    names = _SIGNALS if in_main_thread else {}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def stop(number: int, frame: object) -> None:
        recorder.stopped_by = names[number]
        restore()

    usual = {number: signal.signal(number, stop) for number in names}
    try:
        yield
    finally:
        restore()


def _counted(
    recorder: Recorder, source: Source, frames: int | None, progress: Progress
) -> Iterator[Item]:
    total = min(filter(None, (frames, source.count)), default=None)
    done = 0
    for item in source.items:
        if recorder.stopped_by:
            return
        yield item
        if isinstance(item, Sample):
            if done % _REPORT_EVERY == 0:
                progress("Feeding frames", done, total)
            done += 1
            if done == frames:
                return
