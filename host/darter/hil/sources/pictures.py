"""Turns a picture of any size, depth and colour into a brain's grey frame."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from darter.errors import InputError
from darter.tables import Tables

MAX_PIXELS = 64_000_000

_NEARLY_BLACK = 16


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{name}: {width}×{height} is beyond the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def white_level(name: object, pictures: NDArray[Any], bits: int | None) -> float:
    """The value of white: by `bits`, else by the type, else the first of 1, 255, 65535 to fit."""
    kind = pictures.dtype.kind
    if kind == "b":
        return 1
    if kind == "u" and pictures.itemsize <= 2:
        return float((1 << min(bits or 16, 8 * pictures.itemsize)) - 1)
    if kind not in "uif":
        raise InputError(f"{name}: pixels must be numbers, not {pictures.dtype}")
    low, high = float(pictures.min()), float(pictures.max())
    if not 0 <= low <= high <= 65535:
        raise InputError(f"{name}: pixels must lie in 0–65535, but run from {low:g} to {high:g}")
    if bits:
        return float((1 << bits) - 1)
    return 1 if kind == "f" and high <= 1 else 255 if high <= 255 else 65535


class Framer:
    """Crops to the frame's proportions about the centre, then averages down to its size."""

    def __init__(self, tables: Tables, name: object, warnings: list[str]) -> None:
        self.width, self.height = tables.shape.width, tables.shape.height
        if self.width * self.height != tables.shape.input_bytes:
            raise InputError(
                f"the {tables.brain} brain does not take pictures: give its samples as a .npy file"
            )
        self._name = name
        self._warnings = warnings
        self._first = True

    def __call__(self, picture: NDArray[Any], white: float = 255, *, bgr: bool = False) -> bytes:
        """The picture is (height, width), or that with 1, 3 or 4 channels."""
        height, width = picture.shape[:2]
        scale = min(width / self.width, height / self.height)
        across, down = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        left, top = (width - across) // 2, (height - down) // 2
        pixels = picture[top : top + down, left : left + across]
        if pixels.dtype != np.uint8 or white != 255:
            pixels = np.rint(np.clip(pixels * np.float32(255 / white), 0, 255)).astype(np.uint8)
        if pixels.ndim == 3 and pixels.shape[2] >= 3:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY if bgr else cv2.COLOR_RGB2GRAY)
        method = cv2.INTER_AREA if scale >= 1 else cv2.INTER_LINEAR
        frame = cv2.resize(pixels, (self.width, self.height), interpolation=method)
        if self._first:
            self._first = False
            if across * down < 0.7 * width * height:
                self._warn(
                    f"only the central {across}×{down} of {width}×{height} is seen. For more, "
                    "give camera.width and camera.height the picture's proportions"
                )
            if white > 255 and frame.max() <= _NEARLY_BLACK:
                self._warn("the first frame is nearly black. For a 12-bit camera, pass --bits 12")
        return frame.tobytes()

    def _warn(self, warning: str) -> None:
        self._warnings.append(f"{self._name}: {warning}")
