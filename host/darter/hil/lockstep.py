"""Sends each input when the last has been answered, so the result never depends on timing."""

from darter.hil.recorder import Recorder
from darter.hil.sources.base import Restart, Source


def run_lockstep(recorder: Recorder, source: Source) -> None:
    for item in source.items:
        if isinstance(item, Restart):
            recorder.restart(item)
        elif item:
            recorder.tally.dropped += item.skipped
            output = recorder.feed(item).output
            if source.steer:
                source.steer(output)
