"""Records a Nordic Power Profiler Kit II to a .ppk2 file, through ppk2-api."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import serial
from numpy.typing import NDArray

from darter.errors import InputError, RunError, needs_extra
from darter.profile.power.ppk2_file import MAX_SAMPLES, RECORD, write_ppk2
from darter.profile.power.samples import LOW
from darter.progress import Progress, silent

RATE = 100_000
MAX_SECONDS = MAX_SAMPLES / RATE

_VOLTS = (0.8, 5.0)
_WORD = 4
_COUNTER_SHIFT, _COUNTER_PERIOD = 18, 64
_SILENCE_S = 2.0
_SETTLE_S = 0.1


def capture(
    port: str,
    path: Path,
    volts: float,
    seconds: float,
    supply: bool = False,
    progress: Progress = silent,
) -> None:
    """The meter only passes the board's own supply through, unless `supply` is set."""
    with needs_extra("meter"):
        from ppk2_api.ppk2_api import PPK2_API
    if path.suffix.lower() != ".ppk2" or path.exists():
        raise InputError(f"{path}: a capture needs the name of a new file, ending in .ppk2")
    if not _VOLTS[0] <= volts <= _VOLTS[1]:
        raise InputError(f"a PPK2 works from {_VOLTS[0]} to {_VOLTS[1]} V, not {volts:g}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        meter = PPK2_API(port, timeout=_SILENCE_S, write_timeout=_SILENCE_S, exclusive=True)
    except serial.SerialException as error:
        raise InputError(f"cannot open the PPK2: {error}") from None
    # ppk2-api decodes too slowly to be sure of keeping up, so that waits for the end.
    with meter.ser, tempfile.TemporaryFile(dir=path.parent) as spool:
        _prepare(meter, volts, supply)
        try:
            meter.toggle_DUT_power("ON")
            meter.start_measuring()
            _record(meter, spool, max(round(seconds * RATE), 2), progress)
        finally:
            meter.stop_measuring()
            if supply:
                meter.toggle_DUT_power("OFF")
        write_ppk2(path, RATE, _decode(meter, spool, progress))


def _prepare(meter: Any, volts: float, supply: bool) -> None:
    meter.stop_measuring()  # another program may have left it streaming
    time.sleep(_SETTLE_S)
    meter.ser.reset_input_buffer()
    try:
        calibrated = meter.get_modifiers()
    except UnicodeDecodeError:
        calibrated = False
    if not calibrated:
        raise RunError(f"{meter.ser.port} does not answer as a PPK2")
    # The voltage comes first, so that an earlier, higher setting never reaches the board.
    meter.set_source_voltage(round(1e3 * volts))
    if supply:
        meter.use_source_meter()
    else:
        meter.use_ampere_meter()


def _record(meter: Any, spool: IO[bytes], samples: int, progress: Progress) -> None:
    while (left := samples * _WORD - spool.tell()) > 0:
        data = meter.ser.read(min(left, RATE * _WORD // 20))
        if not data:
            raise RunError("the PPK2 stopped sending")
        spool.write(data)
        progress("Capturing", spool.tell() // _WORD, samples)


def _decode(meter: Any, spool: IO[bytes], progress: Progress) -> Iterator[NDArray[np.void]]:
    """Samples that the meter's counter shows to be lost become NaN, which keeps time true."""
    size = spool.tell()
    spool.seek(0)
    last = None
    while data := spool.read(RATE * _WORD):
        microamps, pins = meter.get_samples(data)
        counters = (np.frombuffer(data, "<u4") >> _COUNTER_SHIFT).astype(np.int64)
        if len(microamps) != len(counters):
            raise RunError("the PPK2's calibration cannot convert its samples")
        steps = np.diff(counters, prepend=counters[0] - 1 if last is None else last)
        places = np.cumsum((steps - 1) % _COUNTER_PERIOD + 1) - 1
        last = counters[-1]
        records = np.zeros(places[-1] + 1, RECORD)
        records["microamps"] = np.nan
        records["microamps"][places] = microamps
        bits = np.array(pins)
        records["channels"][places] = sum((LOW + (bits >> i & 1)) << 2 * i for i in range(8))
        yield records
        progress("Decoding", spool.tell(), size)
