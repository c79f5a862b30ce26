"""Recorded 3D paths, as a tracker's table or a motion-capture export holds them."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from darter.tabular import SECONDS, Column, Table

Floats = NDArray[np.float64]

MAX_BYTES = 512 << 20
Z_UP = np.array([1.0, -1.0, -1.0])  # a file's axes to darter's, and back: half a turn about x

_GAP_INTERVALS = 1.75  # of the usual interval: room for jitter, but a lost sample is a gap
_FIXED_MARKER_M = 0.02  # a marker that stays within this is part of the rig
_FASTEST_MPS = 30.0  # a median speed beyond this means that a unit is wrong
_SLOWEST_MPS = 0.02  # and so does one below this, in samples a second or more apart
_METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3}
_IDS = ("id", "track", "track_id", "object", "object_id", "obj_id", "particle", "trajectory")
_MARKER_X = re.compile(r"(.*[\s_.])?x", re.I)


@dataclass(frozen=True)
class Track:
    """An unbroken path. `times` rise from 0 s, which is `start_s` on the file's clock.
    `positions` is n×3, in metres, with x forward, y right and z down. `name` is the object's
    id or the marker's name, which the pieces of a split path share."""

    times: Floats
    positions: Floats
    start_s: float
    name: str = ""


def read_tracks(path: str | Path) -> list[Track]:
    """Every path in a file whose Z is up, split at gaps and at steps backwards in time."""
    table = Table(path, MAX_BYTES)
    markers = _markers(table)
    exported = any(cells[0].upper() == "NO_OF_MARKERS" for cells in table.preamble)
    paths = _marker_paths(table, markers) if exported and markers else _object_paths(table)
    tracks = [track for whole in paths for track in _split(*whole)]
    if not tracks:
        raise table.error("no track has two successive rows with rising times")
    speed = np.median(np.concatenate([_speeds(track) for track in tracks]))
    interval = np.median(np.concatenate([np.diff(track.times) for track in tracks]))
    if speed > _FASTEST_MPS or (interval >= 1 and 0 < speed < _SLOWEST_MPS):
        raise table.error(
            f"the median speed is {speed:.4g} m/s: if lengths are not metres or times not "
            'seconds, name the unit in the header, as in "x (mm)" or "time (ms)"'
        )
    return tracks


def write_tracks(tracks: Iterable[Track], path: Path) -> None:
    """A table that `read_tracks` reads back, to 10 µm and 10 µs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "time", "x", "y", "z"])
        for track in tracks:
            rows = np.column_stack([track.start_s + track.times, track.positions * Z_UP]).round(5)
            writer.writerows([track.name, *row] for row in (rows + 0.0).tolist())  # no -0.0


def _time(table: Table) -> tuple[Column, float]:
    column, seconds = table.quantity(("time", "t", "timestamp", "times"), SECONDS)
    return column, seconds or 1.0


def _object_paths(table: Table) -> Iterator[tuple[str, Floats, Floats]]:
    """A row for each object at each time."""
    time, seconds = _time(table)
    found = [table.quantity((a, f"{a}splined", f"pos_{a}"), _METRES) for a in "xyz"]
    axes, metres = [column for column, _ in found], [scale or 1.0 for _, scale in found]
    identity = table.find(*_IDS)
    rows = table.read([time, *axes, *([identity] if identity else [])])
    times = rows.numbers(time) * seconds
    positions = rows.matrix(axes, missing=True) * metres
    names, owners = rows.categories(identity) if identity else ([""], np.zeros(len(rows), np.int32))
    order = np.argsort(owners, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        if len(own) > 3 and np.mean(np.diff(times[own]) == 0) >= 1 / 3:
            raise table.error(
                f"times repeat within a track: name the column of objects {_IDS[0]!r}"
            )
        rising = own[np.argsort(times[own])] if _out_of_order(times[own]) else own
        yield names[owners[own[0]]], times[rising], positions[rising]


def _out_of_order(times: Floats) -> bool:
    """Whether rows were sorted by something else, and are not recordings laid end to end."""
    backwards = np.count_nonzero(np.diff(times) < 0)
    return bool(backwards > max(2, len(times) / 4)) and len(np.unique(times)) == len(times)


def _markers(table: Table) -> list[list[Column]]:
    """The runs of three columns titled "NAME X", "NAME Y", "NAME Z"; NAME may be blank."""
    runs = [
        table.columns[c.index : c.index + 3] for c in table.columns if _MARKER_X.fullmatch(c.name)
    ]
    return [run for run in runs if [c.name[-1:].lower() for c in run] == ["x", "y", "z"]]


def _marker_paths(
    table: Table, markers: list[list[Column]]
) -> Iterator[tuple[str, Floats, Floats]]:
    """Qualisys's layout: a row a frame, in millimetres, with 0 0 0 for a marker not seen."""
    time, seconds = _time(table)
    rows = table.read()
    times = rows.numbers(time) * seconds
    for axes in markers:
        positions = rows.matrix(axes, missing=True) * (
            table.scale(axes[0], _METRES) or _METRES["mm"]
        )
        seen = positions.any(axis=1) & np.isfinite(positions).all(axis=1)
        positions[~seen] = np.nan
        if seen.any() and np.ptp(positions[seen], axis=0).max() > _FIXED_MARKER_M:
            yield axes[0].name[:-1].rstrip(" _."), times, positions


def _split(name: str, times: Floats, positions: Floats) -> Iterator[Track]:
    intervals = np.diff(times)
    if not (intervals > 0).any():
        return
    longest = _GAP_INTERVALS * np.median(intervals[intervals > 0])
    seen = np.isfinite(positions).all(axis=1)
    times, positions = times[seen], positions[seen] * Z_UP
    intervals = np.diff(times)
    breaks = np.flatnonzero((intervals <= 0) | (intervals > longest)) + 1
    for piece, path in zip(np.split(times, breaks), np.split(positions, breaks), strict=True):
        if len(piece) > 1:
            yield Track(piece - piece[0], path, float(piece[0]), name)


def _speeds(track: Track) -> Floats:
    return np.asarray(
        np.linalg.norm(np.diff(track.positions, axis=0), axis=1) / np.diff(track.times)
    )
