"""Traces as text: the PPK2's, Joulescope's and Otii's exports, and any time and current."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from darter.profile.power.ppk2_file import CHANNELS
from darter.profile.power.samples import BOTH, HIGH, LOW, UNKNOWN, Levels, Samples, Trace
from darter.tabular import SECONDS, Column, Rows, Table

MAX_BYTES = 64 << 30
AMPS = {"a": 1.0, "amps": 1.0, "ma": 1e-3, "ua": 1e-6, "μa": 1e-6, "na": 1e-9}

_VOLTS = {"v": 1.0, "mv": 1e-3}
_TIME = ("time", "timestamp", "t", "elapsed", "elapsed time")
_CURRENT = ("current", "i", "main current")
_MARKER = re.compile(r"(.*\.)?(d[0-7]|gpio?\d*|in\d|marker|trigger|active)|.+\.[0-3]", re.I)
_JOULESCOPE_CURRENT = re.compile(r"(.+\.)(i|current)", re.I)
_OTII_OTHER_CHANNEL = re.compile(r"(main|adc)[ _-]?(voltage|power|energy)", re.I)
_LEVELS = {"0": LOW, "1": HIGH, "x": BOTH, "-": UNKNOWN, "": UNKNOWN}
_LEVELS |= {"0.0": LOW, "1.0": HIGH, "false": LOW, "true": HIGH, "low": LOW, "high": HIGH}


@dataclass(frozen=True)
class Hints:
    """What the user says about a file whose header does not."""

    time_unit: str | None = None
    current_unit: str | None = None
    rate: float | None = None
    marker: str | None = None


def read_csv(path: Path, hints: Hints) -> Trace:
    table = Table(path, MAX_BYTES)
    meter, current, amps = _current(table)
    in_si = meter in ("Joulescope", "Otii")
    if hints.rate:
        time, seconds = None, 1 / hints.rate
    else:
        time, named = _time(table)
        seconds = _unit(table, time, named, in_si, SECONDS.get(hints.time_unit or ""), "time")
    amps = _unit(table, current, amps, in_si, AMPS.get(hints.current_unit or ""), "current")
    voltage, volts = _voltage(table, current, in_si)
    markers = _marker_columns(table, hints.marker)

    def stretches() -> Iterator[Samples]:
        for rows in table.batches([c for c in (time, current, voltage, *markers) if c]):
            ticks = rows.numbers(time) if time else rows.start + np.arange(len(rows), dtype=float)
            yield Samples(
                ticks * seconds,
                rows.numbers(current, missing=True) * amps,
                rows.numbers(voltage, missing=True) * volts if voltage else None,
                {name: levels for column in markers for name, levels in _channels(rows, column)},
            )

    return Trace(meter, stretches())


def _current(table: Table) -> tuple[str, Column, float | None]:
    """The kind of meter, the column of current, and the unit that its title names."""
    if not table.has_header:
        if len(table.columns) > 2:
            raise table.error('no header: add one, such as "time (s),current (mA)"')
        return "CSV", table.columns[-1], None
    if (value := table.find("value")) and table.find("timestamp") and not table.find(*_CURRENT):
        if other := _OTII_OTHER_CHANNEL.search(table.path.name):
            raise table.error(f"this is Otii's {other[0]!r} channel: give the file of current")
        return "Otii", value, table.scale(value, AMPS)
    if table.commented_header:
        devices = [c for c in table.columns if _JOULESCOPE_CURRENT.fullmatch(c.title)]
        if len(devices) > 1:
            raise table.error("this holds the currents of several Joulescopes: export one")
        if devices:
            return "Joulescope", devices[0], None
    column, amps = table.quantity(_CURRENT, AMPS)
    if table.commented_header and amps is None and table.find("voltage"):
        return "Joulescope", column, None
    return "PPK2" if column.title.lower() == "current(ua)" else "CSV", column, amps


def _time(table: Table) -> tuple[Column, float | None]:
    if not table.has_header and len(table.columns) == 2:
        return table.columns[0], None
    if not table.find(*_TIME, *(f"{name}_{unit}" for name in _TIME for unit in SECONDS)):
        raise table.error(f"no column of time, so give --rate: {table.describe_header()}")
    return table.quantity(_TIME, SECONDS)


def _unit(
    table: Table, column: Column, named: float | None, in_si: bool, given: float | None, what: str
) -> float:
    if named and given and named != given:
        raise table.error(f"--{what}-unit contradicts the unit of {column}")
    scale = named or given or (1.0 if in_si else None)
    if scale is None:
        example = '"time (ms)"' if what == "time" else '"current (mA)"'
        raise table.error(f"{column} has no unit: give --{what}-unit, or title it like {example}")
    return scale


def _voltage(table: Table, current: Column, in_si: bool) -> tuple[Column | None, float]:
    """Only a column whose unit is certain; otherwise --volts has to serve."""
    device = _JOULESCOPE_CURRENT.fullmatch(current.title)
    prefix = device[1] if device else ""
    for unit, volts in _VOLTS.items():
        for column in table.columns:
            name = column.name.lower().removeprefix(prefix.lower()).replace("/", "_")
            if name in (f"voltage_{unit}", f"v_{unit}") or (
                name in ("voltage", "v") and (column.unit.lower() or "v" * in_si) == unit
            ):
                return column, volts
    return None, 1.0


def _marker_columns(table: Table, marker: str | None) -> list[Column]:
    if marker and (column := table.find(marker)):
        return [column]
    if packed := table.find("D0-D7"):
        return [packed]
    return [column for column in table.columns if _MARKER.fullmatch(column.name)]


def _channels(rows: Rows, column: Column) -> Iterator[tuple[str, Levels]]:
    """A column is one channel, or the PPK2's eight as a string with D0 first."""
    packed = column.name.upper() == "D0-D7"
    cells, codes = rows.categories(column)
    # A spreadsheet takes 00100000 for a number and drops its leading zeros.
    symbols = [list(cell.zfill(8) if cell else "-" * 8) if packed else [cell] for cell in cells]
    names = CHANNELS if packed else [column.name]
    for code, row in enumerate(symbols):
        if len(row) != len(names) or any(symbol.lower() not in _LEVELS for symbol in row):
            raise rows.error(column, int((codes == code).argmax()), "is not a level: 0, 1, X or -")
    for position, name in enumerate(names):
        yield name, np.array([_LEVELS[row[position].lower()] for row in symbols], np.uint8)[codes]
