"""Time series as a fit takes them, and the scale on which each changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from darter.dynamics.observer import Floats
from darter.errors import InputError, unknown
from darter.tabular import Column

MAX_SERIES = 32
MAX_ROWS = 100_000
LEAST_SAMPLES = 10

_MOST_MAGNITUDE = 1e100
_MISSING_CODES = (-99, -99.9, -99.99, -999, -999.9, -9999, -99999)
_BLANK_ERROR = 0.02  # of a series' highest value
_DEEPEST_FLOOR = 0.02  # of its median; a deeper one makes each zero a crash that rules the fit


@dataclass(frozen=True)
class Series:
    """`values` is times × names, with NaN where one is missing. Times rise."""

    times: Floats
    values: Floats
    names: tuple[str, ...]
    time_name: str = "time"
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.values.shape != (len(self.times), len(self.names)):
            raise InputError("values need a row for each time and a column for each name")
        check_size(len(self.times), len(self.names))
        if len(set(self.names)) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise InputError(f"two series are named {twice!r}")
        if not (np.isfinite(self.times).all() and (np.diff(self.times) > 0).all()):
            raise InputError("times must be finite and rise")
        for name, column in zip(self.names, self.values.T, strict=True):
            seen = column[~np.isnan(column)]
            if len(seen) < LEAST_SAMPLES:
                raise InputError(
                    f"{name!r} has {len(seen)} values, and a fit needs {LEAST_SAMPLES}"
                )
            if not np.abs(seen).max() < _MOST_MAGNITUDE:
                raise InputError(f"{name!r} has a value beyond ±{_MOST_MAGNITUDE:g}")
            if seen.min() == seen.max():
                raise InputError(f"{name!r} never changes, so it has no dynamics to fit")

    def among(self, names: Sequence[str]) -> NDArray[np.bool_]:
        """Whether each series is one of these, which are matched as a table's columns are."""
        columns = [Column.titled(*numbered) for numbered in enumerate(self.names)]
        chosen = np.zeros(len(columns), bool)
        for name in names:
            found = [c for c in columns if c.title == name]
            found = found or [c for c in columns if c.answers_to(name)]
            if len(found) != 1:
                raise unknown("series", name, self.names)
            chosen[found[0].index] = True
        return chosen

    def head(self, rows: int) -> Self:
        return replace(self, times=self.times[:rows], values=self.values[:rows])


def check_size(rows: int, series: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"a fit takes at most {MAX_ROWS:,} rows")
    if not 1 <= series <= MAX_SERIES:
        raise InputError(
            f"a fit takes from 1 to {MAX_SERIES} series, not {series}: choose some with --columns"
        )


@dataclass(frozen=True)
class Scale:
    """The level of each series: its logarithm if it is an abundance, whose rate is then growth per
    head, and otherwise its value. Abundances are first raised to their `floors`."""

    logged: NDArray[np.bool_]
    floors: Floats

    @classmethod
    def of(cls, series: Series, linear: Sequence[str] = ()) -> Self:
        """An abundance may dip a little below zero, as when a blank has been subtracted. Zeros and
        such dips mean "too few to detect", so they become half the least that was detected."""
        values = series.values
        lowest, highest = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        logged = (lowest >= -_BLANK_ERROR * highest) & ~series.among(linear)
        for i in np.flatnonzero(np.isin(lowest, _MISSING_CODES) & ~series.among(linear)):
            raise InputError(
                f"{series.names[i]!r} holds {lowest[i]:g}: if that marks a missing value, leave "
                "the cell empty, and if it is real, name the series in --linear"
            )
        detected = np.where(values > 0, values, np.inf).min(axis=0)
        deepest = _DEEPEST_FLOOR * np.nanmedian(values, axis=0)
        floors = np.where(lowest > 0, 0.0, np.max([detected / 2, -lowest, deepest], axis=0))
        return cls(logged, np.where(logged, floors, -np.inf))

    def to_levels(self, values: Floats) -> Floats:
        floored = np.maximum(values, self.floors)
        return np.where(self.logged, np.log(np.where(self.logged, floored, 1)), values)

    def to_values(self, levels: Floats) -> Floats:
        return np.where(self.logged, np.exp(np.where(self.logged, levels, 0)), levels)
