"""A neural ODE of several series: fitting its ensembles, reading them and running them forward."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from darter.dynamics import process
from darter.dynamics.observer import Floats, Observer, choose_prior
from darter.dynamics.series import LEAST_SAMPLES, Scale, Series
from darter.errors import InputError

_MOST_POINTS = 600  # that the process is matched at; more add time and little else
_LONGEST_GAP = 6.0  # of a series' usual intervals; inside a longer one it is not known
_FLAT, _FLAT_DOUBTS = 0.05, 10.0  # variances: of one series, and of the observer's error
_MARGIN = 0.1  # of a series' range, by which a network is trusted beyond what it saw
_OVERSHOOT = 0.5  # of the range of its level, by which a forecast may leave it


@dataclass(frozen=True)
class Observed:
    """The observer's view of the series, at the times where all of them are known."""

    observers: list[Observer]
    times: Floats
    levels: Floats  # members × times × series
    rates: Floats

    def entangled(self, scale: Scale) -> NDArray[np.bool_]:
        """The series in any combination that hardly varies more than the observer's doubt. The data
        say little about which of those is the cause of an effect."""
        values = scale.to_values(self.levels)
        values = values / _deviation(values.mean(axis=0))
        sizes, axes = np.linalg.eigh(np.atleast_2d(np.cov(values.mean(axis=0).T)))
        doubts = values.var(axis=0).mean(axis=0) @ axes**2
        flat = (sizes < _FLAT) & (sizes < _FLAT_DOUBTS * doubts + _FLAT / 100)
        return np.asarray((axes[:, flat] ** 2).sum(axis=1) > 0.05)

    def curves(self, times: Floats) -> Floats:
        """2 × members × times × series: levels and their rates."""
        return np.concatenate([observer(times) for observer in self.observers], axis=-1)


def observe(series: Series, scale: Scale, members: int, rng: np.random.Generator) -> Observed:
    observers, known = [], np.ones(len(series.times), bool)
    for column in scale.to_levels(series.values).T:
        seen = ~np.isnan(column)
        samples = series.times[seen], column[seen, None]
        observers.append(Observer(*samples, choose_prior([samples]), members, rng))
        gaps = np.diff(samples[0], prepend=-np.inf, append=np.inf)
        around = gaps[np.searchsorted(samples[0], series.times)]
        known &= seen | (around <= _LONGEST_GAP * np.median(gaps[1:-1]))
    if known.sum() < LEAST_SAMPLES:
        sparsest = series.names[np.isnan(series.values).sum(axis=0).argmax()]
        raise InputError(
            f"the series overlap at {known.sum()} times, and a fit needs {LEAST_SAMPLES}: "
            f"{sparsest!r} has the most missing values"
        )
    times = series.times[known]
    times = times[np.linspace(0, len(times) - 1, min(len(times), _MOST_POINTS)).round().astype(int)]
    levels, rates = np.concatenate([observer(times) for observer in observers], axis=-1)
    usable = np.isfinite(levels).all(axis=(0, 2))
    return Observed(observers, times[usable], levels[:, usable], rates[:, usable])


@dataclass(frozen=True)
class Model:
    """d(level)/dt = rate_mean + rate_deviation · network((value - mean) / deviation)."""

    scale: Scale
    affected: NDArray[np.intp]  # the series that have a network; the rest only drive
    parameters: Floats  # affected × members × P
    mean: Floats
    deviation: Floats
    rate_mean: Floats
    rate_deviation: Floats
    lowest: Floats  # levels that the networks saw
    highest: Floats

    def states(self, levels: Floats) -> Floats:
        """The networks' inputs, held near what they saw, beyond which exponentials run away."""
        low, high = self.scale.to_values(self.lowest), self.scale.to_values(self.highest)
        margin = _MARGIN * (high - low)
        values = np.clip(self.scale.to_values(levels), low - margin, high + margin)
        return (values - self.mean) / self.deviation

    def rates(self, levels: Floats) -> Floats:
        """members × n × affected, from n × series levels or a set of them for each member."""
        outputs = np.moveaxis(process.predict(self.parameters, self.states(levels)), 0, -1)
        return self.rate_mean[self.affected] + self.rate_deviation[self.affected] * outputs

    def effects(self, levels: Floats) -> Floats:
        """affected × members × n × series: each rate's derivative by each series' value."""
        slopes = process.sensitivities(self.parameters, self.states(levels))
        return slopes * self.rate_deviation[self.affected, None, None, None] / self.deviation

    def advance(self, levels: Floats, ends: Floats, durations: Floats, steps: int) -> Floats:
        """Runs members × n × series levels on for n durations, by Runge-Kutta steps. Series without
        a network move straight to their values in `ends`."""
        step = (durations / steps)[:, None]
        drift = np.broadcast_to((ends - levels) / durations[:, None], levels.shape)
        room = _OVERSHOOT * (self.highest - self.lowest)
        low, high = np.minimum(self.lowest - room, levels), np.maximum(self.highest + room, levels)

        def slope(at: Floats) -> Floats:
            result = drift.copy()
            result[..., self.affected] = self.rates(np.clip(at, low, high))
            return result

        for _ in range(steps):
            first = slope(levels)
            second = slope(levels + step / 2 * first)
            third = slope(levels + step / 2 * second)
            fourth = slope(levels + step * third)
            levels = np.clip(levels + step / 6 * (first + 2 * (second + third) + fourth), low, high)
        return levels


class Matcher:
    """Matches process networks to an observer's rates."""

    def __init__(self, observed: Observed, scale: Scale, affected: NDArray[np.intp]) -> None:
        self._observed, self._scale, self._affected = observed, scale, affected
        self._levels, rates = observed.levels.mean(axis=0), observed.rates.mean(axis=0)
        values = scale.to_values(self._levels)
        self._mean, self._deviation = values.mean(axis=0), _deviation(values)
        self._rate_mean, self._rate_deviation = rates.mean(axis=0), _deviation(rates)
        # Where the observer is unsure of a rate, as at the ends and in gaps, it counts for less.
        doubt = observed.rates.var(axis=0) / self._rate_deviation**2
        weights = 1 / (doubt + np.median(doubt, axis=0) + 0.01)
        self._weights = weights / weights.mean(axis=0)
        self._calibration = _calibration(self._standard(observed.levels, rates)[0])

    def _standard(self, levels: Floats, rates: Floats) -> tuple[Floats, Floats]:
        states = (self._scale.to_values(levels) - self._mean) / self._deviation
        return states, (rates - self._rate_mean) / self._rate_deviation

    def cross_validate(self, series: int, rng: np.random.Generator) -> process.Choice:
        states, targets = self._standard(self._levels, self._observed.rates.mean(axis=0))
        return process.cross_validate(states, targets[:, series], self._weights[:, series], rng)

    def train(
        self, series: int, widths: process.Widths, members: int, rng: np.random.Generator
    ) -> Floats:
        """Each member sees one observer's curves, under its own weighting of blocks of time and its
        own draw from the prior, so that the ensemble holds all three kinds of doubt. A lone member
        is simply the most probable network."""
        observed, count = self._observed, len(self._observed.times)
        seen = np.arange(members) % len(observed.levels)
        states, targets = self._standard(observed.levels[seen], observed.rates[seen])
        blocks = np.arange(count) // max(1, round(count ** (1 / 3)))
        weights = np.tile(self._weights[:, series], (members, 1))
        if members > 1:
            weights *= rng.exponential(size=(members, count))[:, blocks]
        weights /= weights.mean(axis=1, keepdims=True)
        priors = np.tile(widths.by_parameter(states.shape[2]), (members, 1))
        anchors = process.draw_anchors(priors, states.shape[2], rng, spread=members > 1)
        return process.train(
            states @ self._calibration, targets[..., series], weights, anchors, priors
        )

    def model(self, networks: Sequence[Floats]) -> Model:
        """From one trained ensemble for each affected series."""
        return Model(
            self._scale,
            self._affected,
            np.stack(networks),
            self._mean,
            self._deviation,
            self._rate_mean,
            self._rate_deviation,
            self._levels.min(axis=0),
            self._levels.max(axis=0),
        )


def _calibration(states: Floats) -> Floats:
    """The map from one observer's states to the best guess at the true ones, given members ×
    times × series of them.

    Noise in a regressor passes for evidence of no effect. That is worst where series move together,
    and what separates them is mostly noise: the fit would be sure, and wrong. Taking the noise out
    leaves such directions to the prior, so that they show as doubt."""
    covariance = np.atleast_2d(np.cov(states.mean(axis=0).T))
    spread, doubt = np.diag(covariance) + 1e-12, states.var(axis=0).mean(axis=0) + 1e-12
    kept = spread / (spread + doubt)  # the share of each series that smoothing has left
    sizes, axes = np.linalg.eigh(covariance - np.diag(doubt * kept))
    signal = axes * np.maximum(sizes, 0) @ axes.T
    return np.asarray(np.linalg.solve(covariance + np.diag(doubt), signal) / kept)


def _deviation(columns: Floats) -> Floats:
    deviation = columns.std(axis=0)
    return np.where(deviation > 0, deviation, 1.0)
