"""A live camera. A thread drains its driver's queue, so the frame taken is always the newest."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple

import cv2
from numpy.typing import NDArray

from darter._core import encode_sense
from darter.errors import InputError, RunError
from darter.hil import client
from darter.hil.sources.base import Item, Sample, Source
from darter.hil.sources.pictures import Framer
from darter.hil.sources.video import quiet_opencv
from darter.tables import Tables

_MEASURING_S = 0.5
_MODE = (320, 240)  # twice the largest eye; small modes are the fast ones


class _Shot(NamedTuple):
    number: int
    time_s: float
    picture: NDArray[Any]


class _Grabber(threading.Thread):
    def __init__(self, capture: cv2.VideoCapture) -> None:
        super().__init__(daemon=True)
        self.capture = capture
        self.newest: _Shot | None = None
        self.fresh = threading.Event()
        self.stopping = False

    def run(self) -> None:
        index = 0
        while not self.stopping:
            delivered, picture = self.capture.read()
            if not delivered:
                break
            # V4L2 stamps each frame on this same clock, without the jitter of USB and decoding.
            now, stamp = perf_counter(), self.capture.get(cv2.CAP_PROP_POS_MSEC) / 1e3
            self.newest = _Shot(index, stamp if 0 <= now - stamp < 1 else now, picture)
            self.fresh.set()
            index += 1
        self.capture.release()
        self.fresh.set()

    def take(self, timeout_s: float) -> _Shot | None:
        """The newest frame, after waiting for one that is new."""
        if self.fresh.wait(timeout_s):
            self.fresh.clear()
        return self.newest


@contextmanager
def open_camera(number: int, tables: Tables, fps: float) -> Iterator[Source]:
    name = f"camera {number}"
    warnings: list[str] = []
    framer = Framer(tables, name, warnings)
    quiet_opencv()
    capture = cv2.VideoCapture(number)
    if not capture.isOpened():
        raise InputError(f"cannot open {name}: it is absent, in use or barred. See `darter doctor`")
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, _MODE[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, _MODE[1])
    capture.set(cv2.CAP_PROP_FPS, fps)
    grabber = _Grabber(capture)
    grabber.start()
    try:
        first = last = _next_shot(name, grabber, None)
        while last.time_s < first.time_s + _MEASURING_S:
            last = _next_shot(name, grabber, last)
        delivered = (last.number - first.number) / (last.time_s - first.time_s)
        if delivered < 0.9 * fps:
            warnings.append(
                f"{name} delivers {delivered:.0f} frames/s, not {fps:g}. The brain is told each "
                "real interval; more light may raise the rate"
            )
        items = _items(name, grabber, framer, 1 / delivered)
        yield Source(items, delivered, None, warnings, endless=True)
    finally:
        grabber.stopping = True
        grabber.join(client.PATIENCE_S)


def _shots(name: str, grabber: _Grabber, last: _Shot | None) -> Iterator[_Shot | None]:
    """Each new frame, with None for every short wait in which there was none."""
    heard_s = perf_counter()
    while True:
        shot = grabber.take(client.POLL_S)
        if shot and (not last or shot.time_s > last.time_s):
            last, heard_s = shot, perf_counter()
            yield shot
        elif not grabber.is_alive() or perf_counter() > heard_s + client.PATIENCE_S:
            raise RunError(f"{name} stopped delivering frames: was it unplugged?")
        else:
            yield None


def _next_shot(name: str, grabber: _Grabber, last: _Shot | None) -> _Shot:
    return next(filter(None, _shots(name, grabber, last)))


def _items(name: str, grabber: _Grabber, framer: Framer, interval_s: float) -> Iterator[Item]:
    first = last = None
    for shot in _shots(name, grabber, grabber.newest):
        if shot is None:
            yield None
            continue
        first = first or shot
        dt, skipped = interval_s, 0
        if last:
            dt, skipped = shot.time_s - last.time_s, shot.number - last.number - 1
        data, sense = framer(shot.picture, bgr=True), encode_sense(None, dt)
        frame, time_s = shot.number - first.number, round(shot.time_s - first.time_s, 6)
        yield Sample(frame, time_s, data, sense, skipped=skipped, captured_s=shot.time_s)
        last = shot
