"""Insects in flight, each steered by small networks inside an ODE."""

from pathlib import Path

from darter.dynamics.flight.model import FlightModel
from darter.sim.tracks import Track

__all__ = ["FlightModel", "tracks_from_model"]

_PREY_SECONDS = 20.0


def tracks_from_model(path: str | Path, seed: int) -> list[Track]:
    """New flights of a fitted model's moths, as prey for a hunt."""
    tracks = FlightModel.load(path).fly(_PREY_SECONDS, seed)
    return [track for track in tracks if track.name.startswith("moth")]
