"""Video files, at the times that they give their frames."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from darter._core import encode_sense
from darter.errors import InputError
from darter.hil.sources.base import Sample, Source
from darter.hil.sources.pictures import Framer, check_size
from darter.tables import Tables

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
            stated = capture.get(cv2.CAP_PROP_FPS)
            rate = fps or (stated if 0 < stated < 1e6 else usual_fps)
            count = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))

            def samples() -> Iterator[Sample]:
                frames = 0
                for sample in _samples(capture, framer, rate, timed=not fps):
                    frames += 1
                    yield sample
                if frames < 0.9 * count:
                    warnings.append(f"{path} ended after {frames} of the {count} frames it claims")

            yield Source(samples(), rate, count or None, warnings)
        finally:
            capture.release()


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
