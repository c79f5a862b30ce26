"""Inputs with no times of their own: folders of images, multi-page images and .npy stacks."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from natsort import natsorted, ns
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence

from darter import brains
from darter._core import encode_sense
from darter.errors import InputError
from darter.hil.sources.base import Sample, Source
from darter.hil.sources.pictures import Framer, check_size, white_level
from darter.npy import open_npy
from darter.tables import Tables

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")

_FORMATS = ("BMP", "JPEG", "PNG", "PPM", "TIFF", "WEBP")  # some of Pillow's others run programs
_ENCODED_AT_ONCE = 256


def _evenly(inputs: Iterable[bytes], fps: float, tables: Tables) -> Iterator[Sample]:
    nominal = round(1e6 / fps) == tables.shape.interval_us
    sense = encode_sense(None, None if nominal else 1 / fps)
    return (Sample(i, round(i / fps, 9), data, sense) for i, data in enumerate(inputs))


def open_images(path: Path, tables: Tables, fps: float, bits: int | None) -> Source:
    """One image file, or a folder's in natural order: frame2 comes before frame10."""
    files = [path]
    if path.is_dir():
        shown = (file for file in path.iterdir() if not file.name.startswith("."))
        images = (file for file in shown if file.suffix.lower() in IMAGE_SUFFIXES)
        files = natsorted(images, key=lambda file: file.name, alg=ns.IGNORECASE)
    if not files:
        raise InputError(f"{path} holds neither a log nor images ({' '.join(IMAGE_SUFFIXES)})")
    warnings: list[str] = []
    framer = Framer(tables, path, warnings)

    def frames() -> Iterator[bytes]:
        whites: dict[np.dtype[Any], float] = {}
        for file in files:
            for page in _pages(file):
                white = white_level(file, page, bits)
                yield framer(page, whites.setdefault(page.dtype, white))

    next(_pages(files[0]))  # so that a wrong file is refused before a log is made
    count = len(files) if len(files) > 1 else None
    return Source(_evenly(frames(), fps, tables), fps, count, warnings)


def _pages(file: Path) -> Iterator[NDArray[Any]]:
    try:
        with Image.open(file, formats=_FORMATS) as image:
            # A JPEG's further pages are previews and depth maps.
            for page in [image] if image.format == "MPO" else ImageSequence.Iterator(image):
                check_size(file, *page.size)
                upright = ImageOps.exif_transpose(page)
                if upright.mode.startswith("I") and image.format in ("PNG", "PPM"):
                    yield np.asarray(upright).astype(np.uint16)
                elif upright.mode in ("L", "F") or upright.mode.startswith("I"):
                    yield np.asarray(upright)
                else:
                    yield np.asarray(upright.convert("RGB"))
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read {file} as an image: {error}") from None


def open_stack(path: Path, tables: Tables, fps: float, bits: int | None) -> Source:
    """Pictures for a brain that sees, or any other brain's samples in the user's units."""
    stack = open_npy(path)
    if not stack.size or not stack.ndim:
        raise InputError(f"{path} holds no samples: its shape is {stack.shape}")
    warnings: list[str] = []
    if tables.shape.steers or (tables.shape.width and stack.ndim > 2 and stack.dtype.kind == "u"):
        if stack.ndim != 3 and not (stack.ndim == 4 and stack.shape[3] in (1, 3, 4)):
            raise InputError(
                f"{path}: frames must have shape (n, height, width), or that with 1, 3 or 4 "
                f"channels last, not {stack.shape}"
            )
        if stack.ndim == 3 and stack.shape[2] in (3, 4) and tables.shape.width > 4:
            raise InputError(
                f"{path}: an array of shape {stack.shape} is one colour picture. For a stack, "
                "put the frames along a first axis"
            )
        check_size(path, stack.shape[2], stack.shape[1])
        framer, white = Framer(tables, path, warnings), white_level(path, stack, bits)
        inputs: Iterable[bytes] = (framer(picture, white) for picture in np.asarray(stack))
    else:
        next(_encoded(path, tables, stack[:1]))
        inputs = _encoded(path, tables, stack)
    return Source(_evenly(inputs, fps, tables), fps, len(stack), warnings)


def _encoded(path: Path, tables: Tables, stack: NDArray[Any]) -> Iterator[bytes]:
    for start in range(0, len(stack), _ENCODED_AT_ONCE):
        rows = brains.encode(tables, np.asarray(stack[start : start + _ENCODED_AT_ONCE]))
        if rows.shape[1] != tables.shape.input_bytes:
            raise InputError(f"{path}: samples of shape {stack.shape[1:]} do not suit this brain")
        yield from (row.tobytes() for row in rows)
