"""Reads time series from a table, finding its clock and leaving out what is not a series."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from darter.dynamics.observer import Floats
from darter.dynamics.series import Series, check_size
from darter.errors import InputError, unknown
from darter.tabular import Column, Rows, Table

MAX_BYTES = 64 << 20

_CLOCKS = ("time", "t", "time_step", "time_s", "timestamp", "seconds", "step", "generation")
_CALENDAR = ("date", "datetime", "year", "week", "day", "days", "hour", "hours", "month")
_DATE_PARTS = (("year", "month", "day"), ("y", "m", "d"), ("year", "month"))


def read_series(path: str | Path, time: str | None = None, columns: Sequence[str] = ()) -> Series:
    """The named columns, or else every numeric one, against the column `time`. Left out, that is
    found by its name, or is the first column if that only rises or only falls."""
    table = Table(path, MAX_BYTES)
    rows = table.read()
    parts = _date_parts(table, rows)
    clock = _named(table, time) if time else _named_clock(table, rows)
    if clock is None and parts:
        times, time_name = _from_parts(rows, parts), "days"
    else:
        clock = clock or table.find(*_CALENDAR) or _first_if_ordered(table, rows)
        times, time_name = _times(rows, clock)
    order = np.argsort(times, kind="stable")
    repeats = np.flatnonzero(np.diff(times[order]) == 0)
    if len(repeats):
        raise rows.error(
            clock or parts[0],
            int(order[repeats[0] + 1]),
            "repeats a time: give one row a time, and fit replicates one by one",
        )
    notes: list[str] = []
    chosen = [_named(table, name) for name in columns]
    if clock in chosen:
        raise table.error(f"{clock} is the time, so it cannot be a series too")
    others = [column for column in table.data_columns if column != clock]
    chosen = chosen or _series_among(others, parts, rows, times, notes)
    try:
        check_size(len(rows), len(chosen))
    except InputError as error:
        raise table.error(str(error)) from None
    values = rows.matrix(chosen, missing=True)[order]
    try:
        return Series(times[order], values, tuple(map(_name, chosen)), time_name, tuple(notes))
    except InputError as error:
        raise table.error(str(error)) from None


def _name(column: Column) -> str:
    return column.title or f"column {column.index + 1}"


def _named(table: Table, name: str) -> Column:
    names = {_name(column): column for column in table.columns}
    column = names.get(name) or table.find(name)
    if column is None:
        raise table.error(str(unknown("column", name, names)))
    return column


def _named_clock(table: Table, rows: Rows) -> Column | None:
    clock = table.find(*_CLOCKS)
    if clock and clock.name == "T" and not _is_ordered(rows, clock):  # a temperature or a total
        return table.find(*(name for name in _CLOCKS if name != "t"))
    return clock


def _is_ordered(rows: Rows, column: Column) -> bool:
    steps = np.diff(_times(rows, column)[0])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _date_parts(table: Table, rows: Rows) -> list[Column]:
    for names in _DATE_PARTS:
        parts = [c for name in names for c in table.columns if c.name.lower() == name]
        if len(parts) == len(names) and all(map(rows.is_numeric, parts)):
            fields = rows.matrix(parts, missing=True)
            whole = (fields == np.rint(fields)) & (fields >= 1)
            if (whole & (fields <= [9999, 12, 31][: len(parts)])).all():
                return parts
    return []


def _from_parts(rows: Rows, parts: list[Column]) -> Floats:
    year, month, *day = (rows.integers(part) for part in parts)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(float) + sum(day)
    return np.asarray(days - days.min())


def _first_if_ordered(table: Table, rows: Rows) -> Column:
    first = table.data_columns[0]
    if not _is_ordered(rows, first):
        raise table.error(
            f"found no column of times: name it with --time; {table.describe_header()}"
        )
    return first


def _times(rows: Rows, clock: Column) -> tuple[Floats, str]:
    """Numbers as they are, and ISO dates as days since the earliest."""
    if rows.is_numeric(clock):
        return rows.numbers(clock), _name(clock)
    seconds = np.empty(len(rows))
    for row, text in enumerate(rows.text(clock)):
        try:
            moment = np.datetime64(text.removesuffix("Z"), "ms")
        except ValueError:
            moment = np.datetime64("NaT")
        if np.isnat(moment):
            raise rows.error(
                clock,
                row,
                "is neither a number nor a date as 2024-12-31: name the time with --time",
            )
        seconds[row] = moment.astype(np.int64) / 1000
    return (seconds - seconds.min()) / 86400, "days"


def _series_among(
    columns: list[Column], parts: list[Column], rows: Rows, times: Floats, notes: list[str]
) -> list[Column]:
    chosen = []
    for column in columns:
        if column in parts or column.name.lower() in _CALENDAR:
            reason = "it is part of the date"
        elif not rows.is_numeric(column):
            reason = "it does not hold numbers"
        else:
            reason = _why_not_a_series(rows.numbers(column, missing=True), times)
        if reason:
            notes.append(f"Left out {_name(column)!r}: {reason}.")
        else:
            chosen.append(column)
    return chosen


def _why_not_a_series(values: Floats, times: Floats) -> str:
    if len(values) > 2 and np.nanmin(values) == np.nanmax(values):
        return "it never changes"
    if len(values) > 2 and (np.diff(values[np.argsort(times)]) == 1).all():
        return "it counts the rows"
    return ""
