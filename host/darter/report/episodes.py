"""Chooses the few stretches of a log that a page shows frame by frame."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from darter.config.sections import Camera
from darter.hil.log import Log, Stretch, Trial
from darter.sim import TRUTH_COLUMNS

MOST = 6
LONGEST = 800

_FARTHEST_M = 1e4  # the simulator parks a prey that is out of its recording beyond this


@dataclass(frozen=True)
class Episode:
    title: str
    frames: Stretch


def verdict(trial: Trial) -> str:
    if not trial.outcome:
        return ""
    config = trial.log.config
    words = ("too close", "clear") if config and config.mode == "avoid" else ("missed", "caught")
    return words[bool(trial.outcome.get("success"))]


def choose_episodes(log: Log) -> list[Episode]:
    """The first trials, with room kept for failures; or even samples of one long run."""
    if len(log.trials) == 1 and not log.trials[0].outcome:
        count = min(MOST, -(-len(log) // LONGEST))
        starts = np.linspace(0, max(len(log) - LONGEST, 0), count).astype(int)
        parts = [log[start : start + LONGEST] for start in starts]
        return [Episode(f"{p.time_s[0]:.1f} to {p.time_s[-1]:.1f} s", p) for p in parts]
    failed = [t for t in log.trials if t.outcome and not t.outcome.get("success")]
    rest = [t for t in log.trials if not t.outcome or t.outcome.get("success")]
    mixed = [t for group in zip_longest(rest[::2], rest[1::2], failed) for t in group if t]
    return [
        Episode(f"Trial {trial.index}: {verdict(trial)}".rstrip(": "), trial[-LONGEST:])
        for trial in sorted(mixed[:MOST], key=lambda trial: trial.index)
    ]


def paths(frames: Stretch) -> NDArray[np.float64] | None:
    """The hunter's and the prey's, shaped (2, n, 3), with z up and y left, as plots have them."""
    truth = frames.truth
    names = [[f"{body}_{axis}" for axis in "xyz"] for body in ("hunter", "target")]
    if not set(TRUTH_COLUMNS) <= truth.keys():
        return None
    places = np.array([[truth[name] for name in body] for body in names]).transpose(0, 2, 1)
    known = (np.abs(places) < _FARTHEST_M).all(axis=2)
    if not known[:, 0].all():
        return None
    last_known = np.maximum.accumulate(known * np.arange(known.shape[1]), axis=1)
    return np.asarray(np.take_along_axis(places, last_known[..., None], axis=1) * [1, -1, -1])


def true_images(frames: Stretch, camera: Camera) -> NDArray[np.float64]:
    """Where the prey really lay in each frame, as x, y; NaN behind the camera."""
    truth = frames.truth
    seen = np.array([truth[f"target_{axis}"] - truth[f"hunter_{axis}"] for axis in "xyz"])
    for angle, a, b in (("yaw", 0, 1), ("pitch", 2, 0), ("roll", 1, 2)):
        cos, sin = np.cos(truth[f"hunter_{angle}"]), np.sin(truth[f"hunter_{angle}"])
        seen[a], seen[b] = cos * seen[a] + sin * seen[b], cos * seen[b] - sin * seen[a]
    depth = np.where(seen[0] > 0, seen[0], np.nan)
    return np.asarray(camera.focal_px * (seen[1:] / depth).T + camera.centre_px)


def outputs(frames: Stretch) -> list[tuple[str, str, NDArray[Any]]]:
    """What is worth plotting of a brain's output: a name, a unit and a value a frame."""
    commands = frames.commands
    if frames.log.tables.shape.steers:
        return [(axis, "rad/s", commands[f"{axis}_rate"]) for axis in ("yaw", "pitch")]
    return [
        (name, "", values)
        for name, values in commands.items()
        if name not in ("frame", "time_s", "trial") and values.dtype.kind in "biuf"
    ]
