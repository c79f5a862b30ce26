"""Gradient matching for flight: fits one species' rules to the observer's accelerations.

The networks' hidden units are spread over each cue's range, and their outputs solved for exactly.
Plain least squares would be biased, because an insect's unexplained swerves also set its velocity:
over a whole flight it speeds up as much as it slows down, so no drag could ever be found. The cues
of a moment earlier, which the swerve has not yet touched, therefore serve as instruments.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from darter.dynamics.flight.model import Network, units
from darter.dynamics.flight.rules import RULES, Cue, Swarm, cues
from darter.dynamics.observer import Floats

UNITS = 8

_LEAST_SIGHTINGS = 50  # of a cue, for its rule to be fitted
_STILL = 1e-4  # a cue with less range than this, in m or m/s, does not vary


class _Layer(NamedTuple):
    centres: Floats
    widths: Floats
    fades: bool

    def features(self, cue: Cue) -> Floats:
        """n × 3 × weights: the acceleration that each weight, and then any bias, would give."""
        hidden = units(cue.values, self.centres, self.widths)
        if not self.fades:
            # About zero, so that the prior shrinks a rule toward its middle and not toward one end.
            hidden = np.concatenate([hidden - 0.5, np.ones((*cue.values.shape, 1))], axis=-1)
        return cue.directions.swapaxes(1, 2) @ hidden

    def network(self, weights: Floats) -> Network:
        bias = 0.0 if self.fades else weights[UNITS] - weights[:UNITS].sum() / 2
        return Network(
            centres=self.centres.tolist(),
            widths=self.widths.tolist(),
            weights=weights[:UNITS].tolist(),
            bias=bias,
        )


def sightings(cue: Cue) -> Floats:
    return np.asarray(cue.values[cue.directions.any(axis=-1)])


def _layer(values: Floats, fades: bool) -> _Layer | None:
    if len(values) < _LEAST_SIGHTINGS or np.ptp(np.quantile(values, [0.01, 0.99])) < _STILL:
        return None
    if fades:
        # Encounters are rare and close, so that is where the units go.
        near, far = np.quantile(values, [0.005, 0.6])
        far = max(far, near + _STILL)
        centres = np.geomspace(max(near, far / 30), far, UNITS)
    else:
        # Halfway between even in the cue and even in the data.
        crowded = np.quantile(values, np.linspace(0.005, 0.995, UNITS))
        centres = (crowded + np.linspace(crowded[0], crowded[-1], UNITS)) / 2
    return _Layer(centres, 1.2 * np.gradient(centres), fades)


class Matcher:
    """`swarms` and `accelerations` are the scene at each lag, the first being none. Rows are the
    species' insects in the order of its mask, and `seen` picks those that may set the layers."""

    def __init__(
        self,
        species: str,
        swarms: Sequence[Swarm],
        accelerations: Floats,
        seen: NDArray[np.bool_],
    ) -> None:
        self.sensed = cues(swarms[0], species)
        layers = {
            rule: _layer(sightings(Cue(cue.values[seen], cue.directions[seen])), RULES[rule].fades)
            for rule, cue in self.sensed.items()
        }
        self.layers = {rule: layer for rule, layer in layers.items() if layer}
        self._features = [self._stack(cues(swarm, species)) for swarm in swarms if self.layers]
        self._targets = accelerations[:, swarms[0].kinds[species]]

    def _stack(self, sensed: dict[str, Cue]) -> Floats:
        return np.concatenate(
            [x.features(sensed[rule]) for rule, x in self.layers.items()], axis=-1
        )

    def solve(self, weights: Floats, lag: int, ridge: float) -> Floats:
        """Two-stage least squares on weighted rows. `ridge` is the prior's weight."""
        rows = weights > 0
        roots = np.sqrt(weights[rows] / weights.sum())[:, None, None]
        size = self._features[0].shape[-1]
        both = np.concatenate([self._features[0][rows], self._targets[0][rows][..., None]], axis=-1)
        instruments = (self._features[lag][rows] * roots).reshape(-1, size)
        root = np.linalg.cholesky(instruments.T @ instruments + 1e-9 * np.eye(size))
        moments = instruments.T @ (both * roots).reshape(-1, size + 1)
        projected = solve_triangular(root, moments, lower=True)
        gram = projected[:, :-1].T @ projected
        return np.linalg.solve(gram[:, :-1] + ridge * np.eye(size), gram[:, -1])

    def networks(self, solution: Floats) -> dict[str, Network]:
        ends = np.cumsum([UNITS + (not layer.fades) for layer in self.layers.values()])
        parts = np.split(solution, ends[:-1])
        return {r: x.network(p) for (r, x), p in zip(self.layers.items(), parts, strict=True)}

    def gusts(self, solution: Floats, lags: Sequence[float]) -> tuple[tuple[float, float], float]:
        """The level and vertical size of what the rules leave out, and how long it lasts."""
        rest = self._targets - np.stack([features @ solution for features in self._features])
        power = (rest[0] ** 2).mean(axis=0) + 1e-12
        likeness = (rest * rest[0]).sum(axis=-1).mean(axis=-1) / power.sum()
        lasting = float(np.trapezoid(np.maximum(likeness, 0), lags))
        return (float(np.sqrt(power[:2].mean())), float(np.sqrt(power[2]))), max(lasting, 1e-3)
