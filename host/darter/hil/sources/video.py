"""Video files, at the times that they give their frames."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import cv2

from darter._core import encode_sense
from darter.errors import InputError
from darter.hil.sources.base import Sample, Source
from darter.hil.sources.pictures import Framer, check_size
from darter.tables import Tables

_OPENING_FRAMES = 30
_TEXT_CODECS = (b"ansi", b"bint")  # FFmpeg will draw a text file as a terminal would


def quiet_opencv() -> None:
    """Its own complaints would bury our message."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@contextmanager
def open_video(path: Path, tables: Tables, fps: float | None, usual_fps: float) -> Iterator[Source]:
    """`fps` overrides the file's times, as for slow motion saved at a playback rate."""
    warnings: list[str] = []
    framer = Framer(tables, path, warnings)
    quiet_opencv()
    with path.open("rb") as file:
        capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        try:
            size = (capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
            check_size(path, *map(int, size))
            codec = (int(capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF).to_bytes(4, "little")
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            if codec in _TEXT_CODECS or not capture.grab():
                raise InputError(f"cannot read {path} as a video: it is damaged, or not one")
            yield _source(path, capture, framer, warnings, fps, usual_fps)
        finally:
            capture.release()


def _source(
    path: Path,
    capture: cv2.VideoCapture,
    framer: Framer,
    warnings: list[str],
    fps: float | None,
    usual_fps: float,
) -> Source:
    stated_fps = capture.get(cv2.CAP_PROP_FPS)
    stated_count = max(0, capture.get(cv2.CAP_PROP_FRAME_COUNT))
    rate = fps or (stated_fps if 0 < stated_fps < 1e6 else usual_fps)
    rest = _samples(capture, framer, rate, timed=not fps)
    opening = list(islice(rest, _OPENING_FRAMES))
    if not opening:
        raise InputError(f"cannot read {path} as a video: its first frame does not decode")
    # Some containers state a guess, and a count of frames that follows from it.
    measured = (len(opening) - 1) / opening[-1].time_s if opening[-1].time_s else rate
    trusted = abs(measured / rate - 1) < 0.05

    def samples() -> Iterator[Sample]:
        for sample in chain(opening, rest):
            yield sample
        if sample.time_s + 1 / measured < 0.9 * stated_count / rate:
            warnings.append(
                f"{path} ended after {sample.time_s:.2f} s of the {stated_count / rate:.2f} s "
                "that it claims: it may be cut short"
            )

    count = int(stated_count) if trusted else 0
    return Source(samples(), rate if trusted else measured, count or None, warnings)


def _samples(
    capture: cv2.VideoCapture, framer: Framer, fps: float, timed: bool
) -> Iterator[Sample]:
    """Starts from a frame that has been grabbed."""
    index, time_s = 0, 0.0
    last_stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1e3
    decoded, picture = capture.retrieve()
    while decoded:
        stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1e3
        dt = min(stamp - last_stamp, 3600) if timed and stamp > last_stamp else 1 / fps
        if index:
            time_s += dt
            last_stamp += dt
        yield Sample(index, round(time_s, 9), framer(picture, bgr=True), encode_sense(None, dt))
        index += 1
        decoded, picture = capture.read()
