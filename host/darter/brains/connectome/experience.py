"""What the learner has seen: drives labelled by the expert, and windows drawn from them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from darter.brains import Bytes
from darter.brains.connectome._lanes import LANES
from darter.brains.connectome.graph import Indices, Singles
from darter.sim.street import Fleet, expert

Floats = NDArray[np.float64]

WINDOW = 8  # decisions between updates
_SETTLING = 4  # decisions from rest that are not scored
_READERS = 16  # sets of lanes that take turns, so that updates in a row see different streets
_READING = 64  # decisions, on average, before a lane jumps elsewhere
_BEFORE_FAILURE = 60  # decisions
_FAILURE_WEIGHT = 5


class Batch(NamedTuple):
    """By decision and lane. The learner replaces `state`, in place, with that at the end."""

    state: Singles
    grey: Bytes
    wanted: Singles
    scored: Singles


class Experience:
    """Drives end to end, keeping only the pixels that the policy reads."""

    def __init__(self, pixels: Indices, capacity: int) -> None:
        self._pixels = pixels
        self._grey = np.empty((capacity, len(pixels)), np.uint8)
        self._wanted = np.empty((capacity, 2), np.float32)
        self._left = np.empty(capacity, np.int64)  # decisions, to the end of the drive
        self._weights = np.empty(capacity, np.int64)
        self.size = 0

    def record(self, fleet: Fleet, decide: Callable[[Bytes, Floats], Floats]) -> Floats:
        """Drives by `decide(frames, expert's commands)`, and gives the commands that it chose."""
        seen = []
        while fleet.driving.any():
            frames, wanted = fleet.frames(), expert(fleet)
            given = decide(frames, wanted)
            seen.append((frames.reshape(len(frames), -1).take(self._pixels, 1), wanted, given))
            fleet.advance(given)
        grey, labels, commands = (np.stack(part, axis=1) for part in zip(*seen, strict=True))
        left = fleet.decisions[:, None] - np.arange(len(seen))
        failed = np.array(fleet.outcomes)[:, None] != "completed"
        weights = np.where(failed & (left < _BEFORE_FAILURE), _FAILURE_WEIGHT, 1)
        driven = left > 0
        new = slice(self.size, self.size + driven.sum())
        self._grey[new], self._wanted[new] = grey[driven], labels[driven]
        self._left[new], self._weights[new] = left[driven], weights[driven]
        self.size = new.stop
        return commands.swapaxes(0, 1)

    def sample(self, decisions: int, rng: np.random.Generator) -> Bytes:
        """A stretch of a drive for each lane."""
        starts = rng.choice(self._starts(decisions), LANES)
        return np.asarray(self._grey[starts + np.arange(decisions)[:, None]])

    def batches(self, rest: Singles, rng: np.random.Generator) -> Iterator[Batch]:
        """Each lane reads on through a drive and carries its state, as it will when driving."""
        starts = self._starts(WINDOW)
        readers = [
            (rest.copy(), rng.choice(starts, LANES), np.zeros(LANES, np.int64))
            for _ in range(_READERS)
        ]
        ahead = np.arange(WINDOW)[:, None]
        while True:
            for state, places, ages in readers:
                scored = (ages + ahead >= _SETTLING).astype(np.float32)
                yield Batch(state, self._grey[places + ahead], self._wanted[places + ahead], scored)
                jump = (self._left[places] < 2 * WINDOW) | (rng.random(LANES) < WINDOW / _READING)
                places += WINDOW
                ages += WINDOW
                places[jump], ages[jump], state[:, jump] = rng.choice(starts, jump.sum()), 0, 0

    def _starts(self, decisions: int) -> NDArray[np.int64]:
        """Where such a stretch fits, repeated as often as each place deserves."""
        fits = np.flatnonzero(self._left[: self.size] >= decisions)
        return np.repeat(fits, self._weights[fits])
