"""Sums over a trace of any length, in bounded memory."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from darter.errors import InputError
from darter.profile.power.samples import HIGH, LOW, UNKNOWN, Floats, Levels, Samples

Positions = NDArray[np.intp]

# Intervals, in multiples of the usual one. Over a short gap the last reading holds; a long gap
# is left out of every mean.
_GAP, _LONG_GAP = 1.5, 10.0
_LOWEST_AMPS = -1e-3  # a meter's noise and offset stay above this
_SHARE_HIGH = np.array([0.0, 0.0, 1.0, 0.5])  # by level
_OUTLINE_POINTS = 2000
_CLOSE_UP_SAMPLES = 1 << 16


@dataclass
class Sums:
    seconds: float = 0.0
    coulombs: float = 0.0
    joules: float = 0.0  # only where the meter gives voltage

    def add(self, weights: Floats, amps: Floats, watts: Floats | None) -> None:
        self.seconds += float(weights.sum())
        self.coulombs += float(weights @ amps)
        self.joules += 0.0 if watts is None else float(weights @ watts)


class Channel:
    """One digital input: what was drawn while it was high, and its pulses."""

    def __init__(self) -> None:
        self.high = Sums()
        self.pulses = 0
        self.whole = Sums()  # of the pulses that neither a long gap nor the trace's ends cut short
        self.whole_pulses = 0
        self.periods = 0  # from one rise to the next, with no long gap between
        self.period_seconds = 0.0
        self.close_up: Samples | None = None
        self._level = UNKNOWN
        self._last_rise = np.empty((2, 0))  # its time, and the long gaps before it
        self._open_pulse = np.empty((4, 0))  # at its rise: the sums of `high`, and the long gaps

    def add(self, samples: Samples, levels: Levels, part: "_Weighed") -> None:
        if levels.min() == levels.max() and levels[0] in (self._level, UNKNOWN):
            if self._level >= HIGH:
                self.high.add(part.weights * _SHARE_HIGH[self._level], part.amps, part.watts)
            return
        levels = np.concatenate([np.array([self._level], np.uint8), levels])
        if not levels.all():  # an unknown level is taken to be the last known one
            levels = levels[np.maximum.accumulate(np.arange(len(levels)) * (levels != UNKNOWN))]
        self._level = int(levels[-1])
        rises = np.flatnonzero((levels[:-1] == LOW) & (levels[1:] >= HIGH))
        falls = np.flatnonzero((levels[:-1] >= HIGH) & (levels[1:] == LOW))
        self._add_pulses(part.weights * _SHARE_HIGH.take(levels[1:]), rises, falls, part)
        if len(rises):
            self.pulses += len(rises)
            known = np.hstack([self._last_rise, [samples.times[rises], part.gaps_before(rises)]])
            periods, gaps_between = np.diff(known)
            self.periods += int(np.count_nonzero(gaps_between == 0))
            self.period_seconds += float(periods[gaps_between == 0].sum())
            self._last_rise = known[:, -1:]
            self.close_up = self.close_up or samples[max(rises[0] - 20, 0) :][:_CLOSE_UP_SAMPLES]

    def _add_pulses(
        self, weights: Floats, rises: Positions, falls: Positions, part: "_Weighed"
    ) -> None:
        edges = np.unique(np.concatenate([[0], rises, falls]))
        pieces = np.zeros((3, len(edges)))
        pieces[0] = np.add.reduceat(weights, edges)
        pieces[1] = np.add.reduceat(weights * part.amps, edges)
        if part.watts is not None:
            pieces[2] = np.add.reduceat(weights * part.watts, edges)
        totals = np.column_stack([astuple(self.high), pieces]).cumsum(axis=1)
        self.high = Sums(*totals[:, -1].tolist())

        # A rise that follows a gap may have come at any time within it.
        starts = np.vstack([totals[:, np.searchsorted(edges, rises)], part.gaps_before(rises - 1)])
        starts = np.hstack([self._open_pulse, starts])
        still_high = bool(self._level >= HIGH and starts.size)
        closed = starts.shape[1] - still_high
        falls = falls[len(falls) - closed :]  # the first has no rise if the trace began high
        ends = np.vstack([totals[:, np.searchsorted(edges, falls)], part.gaps_before(falls)])
        spans = ends - starts[:, :closed]
        whole = spans[:-1, spans[-1] == 0]
        self.whole = Sums(*(astuple(self.whole) + whole.sum(axis=1)).tolist())
        self.whole_pulses += whole.shape[1]
        self._open_pulse = starts[:, closed:]


@dataclass(frozen=True)
class _Weighed:
    """A stretch ready to sum: the seconds that each sample stands for, zero if implausible."""

    weights: Floats
    amps: Floats
    watts: Floats | None
    long_gaps: Positions  # the samples that one follows, from -1 for the one before this stretch
    earlier_long_gaps: int

    def gaps_before(self, positions: Positions) -> Positions:
        """How many long gaps the trace has before each of these samples."""
        return self.earlier_long_gaps + np.searchsorted(self.long_gaps, positions)


class Outline:
    """The least, mean and greatest current in bins that widen as the trace grows."""

    def __init__(self) -> None:
        self._bins = np.empty((5, 0))  # start, least, greatest, sum, count
        self._stride = 1
        self._count = 0

    def add(self, times: Floats, amps: Floats) -> None:
        if not len(amps):
            return
        while self._count + len(amps) > self._stride * _OUTLINE_POINTS:
            self._stride *= 2
        edges = np.union1d([0], np.arange(-self._count % self._stride, len(amps), self._stride))
        self._count += len(amps)
        fresh = self._merge(edges, times, amps, amps, amps, np.ones(len(amps)))
        bins = np.hstack([self._bins, fresh])
        firsts = np.cumsum(bins[-1]) - bins[-1]
        self._bins = self._merge(np.unique(firsts // self._stride, return_index=True)[1], *bins)

    def curves(self) -> tuple[Floats, Floats, Floats, Floats]:
        start, least, greatest, total, count = self._bins
        return start, least, total / count, greatest

    @staticmethod
    def _merge(edges: Positions, start: Floats, *rest: Floats) -> Floats:
        merges = (np.minimum, np.maximum, np.add, np.add)
        merged = [merge.reduceat(row, edges) for merge, row in zip(merges, rest, strict=True)]
        return np.array([start[edges], *merged])


class Tally:
    """Feed it with `add`, then call `finish`."""

    def __init__(self, max_amps: float) -> None:
        self.max_amps = max_amps
        self.total = Sums()
        self.channels: dict[str, Channel] = {}
        self.outline = Outline()
        self.opening: Samples | None = None
        self.interval = 0.0
        self.samples = self.implausible = self.repeated_times = self.gaps = 0
        self.gap_seconds = 0.0
        self.first_gap_s: float | None = None
        self.peak_amps = -np.inf
        self._long_gaps = 0
        self._closing_gap: Positions = np.empty(0, np.intp)  # [-1] if the last stretch ended in one
        self._waiting: Samples | None = None  # a sample lasts until the next one arrives

    def add(self, samples: Samples) -> None:
        read = np.isfinite(samples.amps if samples.volts is None else samples.amps * samples.volts)
        if not read.all():
            samples = samples[read]
        if self._waiting:
            samples = self._waiting.then(samples)
        self._waiting = samples[-1:]
        if len(samples) > 1:
            self._sum(samples[:-1], np.diff(samples.times))

    def finish(self) -> None:
        if not self._waiting or not self.interval:
            raise InputError("a trace needs at least two readings")
        self._sum(self._waiting, np.array([self.interval]))

    def _sum(self, samples: Samples, intervals: Floats) -> None:
        self._check_times(samples.times, intervals)
        weights, long_gaps = self._weigh(samples.times, intervals)
        times, amps = samples.times, samples.amps
        plausible = (amps >= _LOWEST_AMPS) & (amps <= self.max_amps)
        if not plausible.all():
            weights = weights * plausible
            times, amps = times[plausible], amps[plausible]
        self.samples += len(samples)
        self.implausible += len(samples) - len(amps)
        self.peak_amps = max(self.peak_amps, amps.max(initial=-np.inf))
        self.outline.add(times, amps)
        self.opening = self.opening or samples[:_CLOSE_UP_SAMPLES]

        watts = None if samples.volts is None else samples.amps * samples.volts
        long_gaps = np.concatenate([self._closing_gap, long_gaps])
        part = _Weighed(weights, samples.amps, watts, long_gaps, self._long_gaps)
        self._closing_gap = long_gaps[long_gaps == len(samples) - 1] - len(samples)
        self._long_gaps += len(long_gaps) - len(self._closing_gap)
        self.total.add(weights, samples.amps, watts)
        for name, levels in samples.channels.items():
            self.channels.setdefault(name, Channel()).add(samples, levels, part)

    def _check_times(self, times: Floats, intervals: Floats) -> None:
        if intervals.min() <= 0:
            if intervals.min() < 0:
                when = times[(intervals < 0).argmax()]
                raise InputError(f"time runs backwards after {when:g} s: is this two recordings?")
            self.repeated_times += int(np.count_nonzero(intervals == 0))
        if not self.interval:
            if not intervals.any():
                raise InputError("the samples all have the same time: give --rate")
            # A high quantile, so that a logger's uneven pace is not taken for gaps.
            self.interval = float(np.quantile(intervals[intervals > 0], 0.9, method="lower"))

    def _weigh(self, times: Floats, intervals: Floats) -> tuple[Floats, Positions]:
        gaps = np.flatnonzero(intervals > _GAP * self.interval)
        self.gaps += len(gaps)
        self.gap_seconds += float((intervals[gaps] - self.interval).sum())
        if len(gaps) and self.first_gap_s is None:
            self.first_gap_s = float(times[gaps[0]])
        long_gaps = gaps[intervals[gaps] > _LONG_GAP * self.interval]
        intervals[long_gaps] = self.interval
        return intervals, long_gaps
