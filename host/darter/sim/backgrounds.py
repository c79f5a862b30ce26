"""What surrounds the flight, as the octahedral maps that the camera reads."""

from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from darter.errors import InputError
from darter.sim.clutter import make_clutter

Grey = NDArray[np.uint8]

MAX_BYTES = 256 << 20
CLUTTER_ROOMS = 8
_SIDE = 1024
_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"}


def list_backgrounds(background: str) -> list[str | int | Path]:
    """The pictures behind a name: the sky, numbered rooms, one file or a folder's files."""
    if background == "sky":
        return [background]
    if background == "clutter":
        return list(range(CLUTTER_ROOMS))
    path = Path(background)
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"background {background!r} is not sky, clutter, a picture or a folder")
    pictures = sorted(file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES)
    if not pictures:
        raise InputError(f"{path} holds no pictures")
    return [*pictures]


@lru_cache(maxsize=64)
def surroundings(picture: str | int | Path, sample_angle: float) -> Grey:
    """A picture's map, smoothed so that samples `sample_angle` apart do not alias."""
    if isinstance(picture, str):
        return np.linspace(225, 175, 256).round().astype(np.uint8)[_latitudes(256, 256)]
    panorama = _read(picture) if isinstance(picture, Path) else make_clutter(picture)
    size = (2 * _SIDE, _SIDE)
    shrinking = panorama.shape[1] > size[0]
    panorama = cv2.resize(  # type: ignore[assignment]
        panorama, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    )
    smooth = cv2.GaussianBlur(panorama, (0, 0), 0.35 * sample_angle * _SIDE / np.pi)
    x, y, _ = _directions(_SIDE)
    columns = ((np.arctan2(y, x) / np.pi + 1) * _SIDE).astype(int) % size[0]
    return np.ascontiguousarray(smooth[_latitudes(_SIDE, _SIDE), columns], np.uint8)


def _read(path: Path) -> Grey:
    if not 0 < path.stat().st_size <= MAX_BYTES:
        raise InputError(f"{path}: a background is between 1 byte and {MAX_BYTES >> 20} MiB")
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    if picture is None:
        raise InputError(f"{path} is not a picture that OpenCV can read")
    return np.asarray(picture, np.uint8)


@cache
def _directions(side: int) -> NDArray[np.float32]:
    """The unit direction of each texel: the inverse of `texel` in ext/sim/camera.pyx."""
    u, v = np.meshgrid(*[(np.arange(side, dtype=np.float32) + 0.5) * 2 / side - 1] * 2)
    z = abs(u) + abs(v) - 1
    fold = np.maximum(z, 0)
    directions = np.stack([u - np.copysign(fold, u), v - np.copysign(fold, v), z])
    return np.asarray(directions / np.linalg.norm(directions, axis=0), np.float32)


def _latitudes(side: int, rows: int) -> NDArray[np.intp]:
    """Each texel's row in a 360° picture of so many rows."""
    below_zenith = np.arccos(-_directions(side)[2]) / np.pi
    return np.asarray(np.minimum(below_zenith * rows, rows - 1), np.intp)
