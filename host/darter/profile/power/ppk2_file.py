"""Nordic's .ppk2 files: a ZIP of metadata.json and session.raw."""

import json
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from darter.errors import InputError
from darter.profile.power.samples import Samples, Trace

RECORD = np.dtype([("microamps", "<f4"), ("channels", ">u2")])
CHANNELS = [f"D{bit}" for bit in range(8)]
MAX_SAMPLES = 24 * 3600 * 100_000

_VERSION = 2
_METADATA, _SESSION = "metadata.json", "session.raw"
_METADATA_BYTES = 1 << 20
_STRETCH = 1 << 16
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


def read_ppk2(path: Path) -> Trace:
    try:
        with zipfile.ZipFile(path) as archive, archive.open(_METADATA) as file:
            document = json.loads(file.read(_METADATA_BYTES))
            size = archive.getinfo(_SESSION).file_size
        version, rate = document["formatVersion"], float(document["metadata"]["samplesPerSecond"])
    except (*_DAMAGE, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: not a readable .ppk2 file ({error}); CSV is read too") from None
    if version != _VERSION:
        raise InputError(f"{path}: .ppk2 version {version!r} is not {_VERSION}: export it as CSV")
    if not 0 < rate < math.inf:
        raise InputError(f"{path}: samplesPerSecond is {rate}")
    if size % RECORD.itemsize:
        raise InputError(f"{path}: {_SESSION} ends part-way through a sample")
    if size > MAX_SAMPLES * RECORD.itemsize:
        raise InputError(f"{path}: more than the limit of {MAX_SAMPLES:,} samples")
    return Trace("PPK2", _stretches(path, rate), size // RECORD.itemsize)


def _stretches(path: Path, rate: float) -> Iterator[Samples]:
    start = 0
    try:
        with zipfile.ZipFile(path) as archive, archive.open(_SESSION) as file:
            while data := file.read(_STRETCH * RECORD.itemsize):
                records = np.frombuffer(data, RECORD)
                word = records["channels"].astype(np.uint16)
                yield Samples(
                    np.arange(start, start + len(records), dtype=np.float64) / rate,
                    records["microamps"].astype(np.float64) * 1e-6,
                    channels={
                        name: (word >> 2 * bit & 3).astype(np.uint8)
                        for bit, name in enumerate(CHANNELS)
                    },
                )
                start += len(records)
    except _DAMAGE as error:
        raise InputError(f"{path}: damaged ({error})") from None


def write_ppk2(path: Path, rate: float, stretches: Iterable[NDArray[np.void]]) -> None:
    """Writes arrays of RECORD to a file that must not exist yet."""
    metadata = {"metadata": {"samplesPerSecond": rate}, "formatVersion": _VERSION}
    with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_METADATA, json.dumps(metadata))
        with archive.open(_SESSION, "w", force_zip64=True) as file:
            for records in stretches:
                file.write(records.tobytes())
