"""The observer: networks Σ aⱼ sin(π(bⱼt + cⱼ)) that smooth a series and give its derivatives.

Each network draws its frequencies at random. It is then linear in a·cos(πc) and a·sin(πc), so its
amplitudes and phases are drawn from their exact posterior with one solve. The prior on them is a
resonance's spectrum, chosen with the noise level by the evidence. A long series is covered by
overlapping windows, which keeps the cost in proportion to its length.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

Floats = NDArray[np.float64]

# Times in this file are in sampling intervals, and frequencies in cycles an interval.
_NYQUIST = 0.5
_WINDOW = 128.0
_OVERLAP = 24.0
_LEAST_UNITS = 30
_UNITS_AN_INTERVAL = 0.75  # above one half, so that the network's period outlasts the window
_DRAWS_A_LAYER = 10  # members that share their frequencies, and so their solve
_EVIDENCE_WINDOWS = 4
_CORNERS = np.geomspace(0.008, 0.35, 12)
_SHAPES = ((0.5, 1), (0.5, 2), (0.7, 3), (2.0, 1), (2.0, 2), (6.0, 1))  # quality and order
_NOISE_RATIOS = np.geomspace(1e-8, 10.0, 37)
_OVERSAMPLED = 0.02  # a spectrum that ends below this loses nothing when samples are averaged
_CROWDED = 3 * int(_WINDOW)  # the most samples that one window takes one by one


@dataclass(frozen=True)
class Spectrum:
    """The prior: a damped oscillator's spectrum, raised to the power `order`."""

    corner: float
    quality: float
    order: int

    def shares(self, frequencies: Floats) -> Floats:
        ratio = (frequencies / self.corner) ** 2
        power = ((1 - ratio) ** 2 + ratio / self.quality**2) ** -self.order
        return np.asarray(power / power.sum())


@dataclass(frozen=True)
class Prior:
    interval: float  # in the series' own time units
    spectrum: Spectrum
    signal: float  # variances, in the series' own units
    noise: float
    averaged: int = 1  # successive samples that are taken as one


@dataclass(frozen=True)
class _Window:
    start: float
    end: float
    level: Floats  # by column
    frequencies: Floats  # layers × units, in radians an interval
    amplitudes: NDArray[np.complex128]  # layers × units × (draws · columns)


class Observer:
    """An ensemble fitted to `values`, n × columns, whose columns share one prior.

    With `members=0` there is one network, at the posterior's mean."""

    def __init__(
        self, times: Floats, values: Floats, prior: Prior, members: int, rng: np.random.Generator
    ) -> None:
        self.prior = prior
        self._origin = times[0]
        self._members = max(members, 1)
        self._columns = values.shape[1]
        times, values = _average(times, values, prior.averaged)
        self._windows = [
            _fit_window(*window, prior, members, rng)
            for window in _windows((times - self._origin) / prior.interval, values)
        ]

    def __call__(self, times: Floats, order: int = 1) -> Floats:
        """(order + 1) × members × times × columns: the value, then its derivatives, at rising
        times. They are NaN far from any sample."""
        steps = (times - self._origin) / self.prior.interval
        total = np.zeros((order + 1, self._members, len(times), self._columns))
        weight = np.zeros(len(times))
        for window in self._windows:
            reach = slice(*np.searchsorted(steps, [window.start - 2, window.end + 2]))
            at = steps[reach]
            # A network is least sure near its ends, so its neighbour takes over there.
            inside = np.minimum(at - window.start, window.end - at) / _OVERLAP
            blend = np.clip(inside, 1e-2, 1) ** 3
            total[:, :, reach] += self._evaluate(window, at, order) * blend[:, None]
            weight[reach] += blend
        return np.asarray(total / np.where(weight > 0, weight, np.nan)[:, None])

    def _evaluate(self, window: _Window, steps: Floats, order: int) -> Floats:
        waves = np.exp(1j * (steps - window.start)[:, None] * window.frequencies[:, None, :])
        turn = 1j * window.frequencies[:, :, None] / self.prior.interval
        curves = np.stack([(waves @ (window.amplitudes * turn**k)).real for k in range(order + 1)])
        layers, _, outputs = window.amplitudes.shape
        draws = outputs // self._columns
        curves = curves.reshape(order + 1, layers, len(steps), draws, self._columns)
        curves = curves.swapaxes(2, 3).reshape(order + 1, layers * draws, len(steps), self._columns)
        curves[0] += window.level
        return np.asarray(curves[:, : self._members])


def choose_prior(series: Sequence[tuple[Floats, Floats]]) -> Prior:
    """The prior under which these (times, n × columns values) are most probable."""
    averaged = 1
    while True:
        prior = _most_probable([_average(*one, averaged) for one in series], averaged)
        longest = max(len(times) for times, _ in series) / averaged
        # Noise alone in a window may be a slow signal that the window is too short to see.
        slow = prior.spectrum.corner < _OVERSAMPLED or prior.noise > prior.signal
        if not slow or longest < 3 * _WINDOW:
            return prior
        averaged *= 2


def _average(times: Floats, values: Floats, count: int) -> tuple[Floats, Floats]:
    """Means of up to `count` successive samples, never across a gap."""
    if count == 1:
        return times, values
    usual = np.median(np.diff(times))
    bins = np.floor((times - times[0]) / (count * usual) + 0.5 / count)
    _, starts, sizes = np.unique(bins, return_index=True, return_counts=True)
    return np.add.reduceat(times, starts) / sizes, np.add.reduceat(values, starts) / sizes[:, None]


def _windows(steps: Floats, values: Floats) -> Iterator[tuple[Floats, Floats]]:
    span = steps[-1] - steps[0]
    count = max(1, int(np.ceil((span - _OVERLAP) / (_WINDOW - _OVERLAP))))
    stride = (span - _OVERLAP) / count
    # Only windows that hold a sample, since a gap may be any length.
    latest = np.unique((steps - steps[0]) // stride) if count > 1 else np.zeros(1)
    for start in steps[0] + stride * np.unique(np.clip([latest - 1, latest], 0, count - 1)):
        first, last = np.searchsorted(steps, [start - 1e-6, start + stride + _OVERLAP + 1e-6])
        if last - first > _CROWDED:
            bins = np.linspace(first, last, _CROWDED, endpoint=False).astype(int) - first
            sizes = np.diff(bins, append=last - first)
            yield (
                np.add.reduceat(steps[first:last], bins) / sizes,
                np.add.reduceat(values[first:last], bins) / sizes[:, None],
            )
        elif last > first:
            yield steps[first:last], values[first:last]


def _units(steps: Floats) -> int:
    return max(_LEAST_UNITS, int(_UNITS_AN_INTERVAL * (steps[-1] - steps[0])))


def _basis(steps: Floats, frequencies: Floats) -> Floats:
    phases = 2 * np.pi * np.outer(steps - steps[0], frequencies)
    return np.hstack([np.cos(phases), np.sin(phases)])


def _most_probable(series: Sequence[tuple[Floats, Floats]], averaged: int) -> Prior:
    intervals = np.concatenate([np.diff(times) for times, _ in series])
    # Where samples come in tight clusters, the curve is drawn between the clusters.
    usual, longer = np.quantile(intervals, [0.5, 0.8], method="lower")
    interval = float(max(usual, longer / 4))
    windows = [w for times, values in series for w in _windows(times / interval, values)]
    fullest = max(len(steps) for steps, _ in windows)
    windows = [window for window in windows if 2 * len(window[0]) > fullest]
    windows = windows[:: -(-len(windows) // _EVIDENCE_WINDOWS)]
    spectra = [Spectrum(corner, *shape) for corner, shape in product(_CORNERS, _SHAPES)]
    squares, volume = np.zeros((2, len(spectra), len(_NOISE_RATIOS)))
    for steps, values in windows:
        units = _units(steps)
        frequencies = (np.arange(units) + 0.5) * _NYQUIST / units
        basis, centred = _basis(steps, frequencies), values - values.mean(axis=0)
        for i, spectrum in enumerate(spectra):
            # One decomposition serves every noise level.
            scales, axes = np.linalg.eigh(
                basis * np.tile(spectrum.shares(frequencies), 2) @ basis.T
            )
            variances = np.maximum(scales, 0)[:, None] + _NOISE_RATIOS
            squares[i] += ((axes.T @ centred) ** 2).sum(axis=1) @ (1 / variances)
            volume[i] += values.shape[1] * np.log(variances).sum(axis=0)
    count = sum(values.size for _, values in windows)
    signals = np.maximum(squares / count, np.finfo(float).tiny)
    best, ratio = np.unravel_index(np.argmin(count * np.log(signals) + volume), volume.shape)
    signal = float(signals[best, ratio])
    return Prior(interval, spectra[best], signal, signal * _NOISE_RATIOS[ratio], averaged)


def _fit_window(
    steps: Floats, values: Floats, prior: Prior, members: int, rng: np.random.Generator
) -> _Window:
    units, level = _units(steps), values.mean(axis=0)
    draws = min(max(members, 1), _DRAWS_A_LAYER)
    layers = -(-max(members, 1) // draws)
    jitter = rng.uniform(0.2, 0.8, (layers, units)) if members else np.full((1, units), 0.5)
    frequencies = (np.arange(units) + jitter) * _NYQUIST / units
    targets = np.tile(values - level, draws) / np.sqrt(prior.signal)
    ratio = prior.noise / prior.signal
    amplitudes = np.empty((layers, units, targets.shape[1]), complex)
    for layer, hidden in enumerate(frequencies):
        widths = np.tile(np.sqrt(prior.spectrum.shares(hidden)), 2)
        basis = _basis(steps, hidden) * widths
        # A draw from the prior, corrected by its misfit to noisy data, is one from the posterior.
        drawn = rng.standard_normal((2 * units, targets.shape[1])) * bool(members)
        noise = rng.standard_normal(targets.shape) * np.sqrt(ratio) * bool(members)
        gram = cho_factor(basis @ basis.T + ratio * np.eye(len(steps)))
        drawn += basis.T @ cho_solve(gram, targets - noise - basis @ drawn)
        drawn *= widths[:, None] * np.sqrt(prior.signal)
        amplitudes[layer] = drawn[:units] - 1j * drawn[units:]
    return _Window(steps[0], steps[-1], level, 2 * np.pi * frequencies, amplitudes)
