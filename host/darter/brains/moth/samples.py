"""Labelled samples: reading them from tables and IDX files, and drawing a few of each class."""

import gzip
import math
import re
import struct
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from darter.brains.moth.anatomy import MAX_SIDE
from darter.errors import InputError
from darter.tabular import Column, Rows, Table

MAX_BYTES = 512 << 20

_LABELS = ("label", "class", "target")
_BOOKKEEPING = ("id", "index", "time", "timestamp", "date")  # these would give the class away
_LEAST_SIDE = 16  # of a square row that is taken for an image; fewer values are likelier sensors
_MOST_FRACTIONS = 12  # different ones, before a column is doubted as labels
_IDX_BYTES = b"\0\0\x08"


@dataclass(frozen=True)
class Samples:
    """`values` is n × sensors or n × height × width. `sensors` holds any column titles."""

    values: NDArray[Any]
    labels: NDArray[np.str_] | None
    sensors: tuple[str, ...] = ()
    source: str = "samples"

    def labelled(self) -> NDArray[np.str_]:
        if self.labels is None:
            raise InputError(f"{self.source}: found no labels, in a last column or an IDX file")
        return self.labels

    def draw(self, shots: int | None, seed: int) -> Self:
        """`shots` samples of each class, or else all of them, in a random order."""
        labels = self.labelled()
        order = np.random.default_rng(seed).permutation(len(labels))
        kept = np.ones(len(labels), bool)
        for name in np.unique(labels).tolist() if shots else ():
            members = np.flatnonzero(labels[order] == name)
            if len(members) < (shots or 0):
                raise InputError(
                    f"class {name[:40]!r} has {len(members)} samples, fewer than {shots} shots"
                )
            kept[members[shots:]] = False
        return replace(self, values=self.values[order[kept]], labels=labels[order[kept]])


def read_samples(
    path: str | Path, shape: tuple[int, ...] | None = None, sensors: Sequence[str] = ()
) -> Samples:
    """A table with a row a sample, or a file of IDX images beside its file of labels.

    The label is the column titled so, or else the last. Given the `shape` of a sample, a row may
    also have no label; without it, a long square row is an image. Titled columns are put in the
    order of `sensors`."""
    path = Path(path)
    samples = _read_idx(path) if _head(path, 3) == _IDX_BYTES else _read_table(path, shape, sensors)
    size = math.prod(samples.values.shape[1:])
    if shape is None:
        side = math.isqrt(size)
        square = side * side == size and side >= _LEAST_SIDE and samples.values.ndim == 2
        shape = (side, side) if square else samples.values.shape[1:]
    if size != math.prod(shape) or (
        samples.values.ndim == 3 == len(shape) + 1 and samples.values.shape[1:] != shape
    ):
        wanted = "×".join(map(str, shape[::-1]))
        raise InputError(f"{path}: a sample has {size} values, where {wanted} are expected")
    titles = samples.sensors if len(shape) == 1 else ()
    return Samples(samples.values.reshape(-1, *shape), samples.labels, titles, str(path))


def _read_table(path: Path, shape: tuple[int, ...] | None, sensors: Sequence[str]) -> Samples:
    table = Table(path, MAX_BYTES)
    columns = table.data_columns
    if len(columns) > MAX_SIDE**2 + 1:
        raise table.error(f"a sample has at most {MAX_SIDE**2:,} values, not {len(columns) - 1:,}")
    label = table.find(*_LABELS)
    kept = label or columns[-1]
    columns = [c for c in columns if c == kept or c.name.lower() not in _BOOKKEEPING]
    if label is None and not (shape and len(columns) == math.prod(shape)):
        label = columns[-1]
    columns = [column for column in columns if column != label]
    if not columns:
        raise table.error("each row needs its values and then a label")
    if sensors and table.has_header:
        columns = [table.require(title) for title in sensors]
    values: list[NDArray[Any]] = []
    labels = []
    for rows in table.batches():
        if not (values or (rows.is_numeric(columns[0]) and rows.is_numeric(columns[-1]))):
            values_named = f"the {math.prod(shape):,} values" if shape else "the values"
            raise table.error(
                f"found text among {values_named}: put the class last, or title it 'label'"
            )
        values.append(_compact(rows.matrix(columns)))
        if label:
            labels.append(_labels(rows, label))
    titles = tuple(column.title for column in columns if column.title)
    return Samples(np.concatenate(values), np.concatenate(labels) if label else None, titles)


def _compact(values: NDArray[np.float64]) -> NDArray[Any]:
    small = np.clip(values, 0, 255).astype(np.uint8)
    return small if np.array_equal(small, values) else values


def _labels(rows: Rows, column: Column) -> NDArray[np.str_]:
    """Text, with 3, 3.0 and 3.000e+00 all the one class 3, as are names that only look alike."""
    written, codes = rows.categories(column)
    names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in written]
    fractions = 0
    for code, name in enumerate(names):
        if not 0 < len(name) <= 200:
            row = int(np.argmax(codes == code))
            raise rows.error(column, row, "is no label, which has from 1 to 200 characters")
        if re.fullmatch(r"[-+]?\d+[.,]\d*([eE][-+]?\d{1,2})?", name):
            number = float(name.replace(",", "."))
            names[code] = str(int(number)) if number.is_integer() else name.replace(",", ".")
            fractions += not number.is_integer()
    if fractions > max(_MOST_FRACTIONS, len(rows) / 2):
        raise rows.error(column, 0, "looks like a measurement: each row must end in its class")
    return np.array(names)[codes]


def _head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    try:
        with gzip.open(path) if zipped else path.open("rb") as file:
            return file.read(size)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: this gzip file is damaged or cut short") from None


def _idx(path: Path, dimensions: int) -> NDArray[np.uint8]:
    header = struct.Struct(f">3sB{dimensions}I")
    magic, found, *shape = header.unpack(_head(path, header.size).ljust(header.size, b"\0"))
    if (magic, found) != (_IDX_BYTES, dimensions):
        raise InputError(
            f"{path}: this is no IDX file of {'images' if dimensions > 1 else 'labels'}"
        )
    size = math.prod(shape)
    if not 0 < size <= MAX_BYTES:
        raise InputError(f"{path}: an IDX file holds from 1 byte to {MAX_BYTES >> 20} MiB")
    data = _head(path, header.size + size)[header.size :]
    if len(data) < size:
        raise InputError(f"{path}: the file is cut short")
    return np.frombuffer(data, np.uint8).reshape(shape)


def _read_idx(path: Path) -> Samples:
    images = _idx(path, 3)
    beside = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
    if beside == path or not beside.exists():
        return Samples(images, None)
    labels = _idx(beside, 1)
    if len(labels) != len(images):
        raise InputError(f"{beside}: {len(labels):,} labels for {len(images):,} images")
    return Samples(images, labels.astype("U3"))
