"""Writes tracks as a table that `read_tracks` reads back."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from darter.sim.tracks import Track

Z_UP = np.array([1.0, -1.0, -1.0])  # turns a file's axes into darter's, and back


def write_tracks(tracks: Iterable[Track], lamp: Iterable[float], path: Path) -> None:
    """The lamp is written as one more object, which never moves."""
    still = Track(np.arange(2.0), np.array([list(lamp)] * 2), 0.0, "lamp")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "time", "x", "y", "z"])
        for track in (*tracks, still):
            rows = np.column_stack([track.start_s + track.times, track.positions * Z_UP]).round(5)
            writer.writerows([track.name, *row] for row in (rows + 0.0).tolist())
