"""Forecasts by a fitted neural ODE, and their errors on data that it never saw."""

from dataclasses import dataclass

import numpy as np

from darter.dynamics.model import Model
from darter.dynamics.observer import Floats

_STEPS_AN_INTERVAL = 3
_MOST_STEPS = 24  # across one gap
_LONGEST_RUN = 300  # samples
_MOST_ORIGINS = 1000


@dataclass(frozen=True)
class Forecast:
    times: Floats
    levels: Floats  # members × times × series


def run(model: Model, start: Floats, times: Floats, drivers: Floats) -> Forecast:
    """From members × series levels at times[0]. `drivers` is times × series, and is read only for
    the series that have no network."""
    intervals = np.diff(times)
    usual = np.median(intervals) if len(intervals) else 1.0
    path = [start[:, None]]
    for interval, end in zip(intervals, drivers[1:], strict=True):
        steps = int(np.clip(round(_STEPS_AN_INTERVAL * interval / usual), 1, _MOST_STEPS))
        path.append(model.advance(path[-1], end, np.array([interval]), steps))
    return Forecast(times, np.concatenate(path, axis=1))


@dataclass(frozen=True)
class HeldOut:
    """Root-mean-square errors of levels against the raw samples, by series; NaN without samples."""

    one_step: Floats  # from each sample to the next
    no_change: Floats  # the same for the guess that nothing changes
    free_run: Floats  # in one run from the end of the training data
    training_mean: Floats  # the same for the guess of the mean so far
    forecast: Forecast


def score(model: Model, start: Floats, times: Floats, levels: Floats, first: int) -> HeldOut:
    """Scores a model that saw the rows of `levels` before `first`. `start` is where it believes
    that those ended."""
    past = levels[:first]
    filled = _carried_forward(levels)
    times, levels, filled = times[first - 1 :], levels[first - 1 :], filled[first - 1 :]
    origins = np.arange(len(times) - 1)[:: -(-len(times) // _MOST_ORIGINS)]
    before = np.broadcast_to(filled[origins], (len(start), len(origins), levels.shape[1]))
    after = model.advance(before, filled[origins + 1], np.diff(times)[origins], _STEPS_AN_INTERVAL)
    forecast = run(model, start, times[:_LONGEST_RUN], filled[:_LONGEST_RUN])
    ahead = levels[1:_LONGEST_RUN]
    return HeldOut(
        root_mean_square(after.mean(axis=0) - levels[origins + 1]),
        root_mean_square(filled[origins] - levels[origins + 1]),
        root_mean_square(forecast.levels[:, 1:].mean(axis=0) - ahead),
        root_mean_square(np.nanmean(past, axis=0) - ahead),
        forecast,
    )


def _carried_forward(levels: Floats) -> Floats:
    """Missing values take the last one seen, which borrows nothing from the future."""
    rows = np.where(np.isnan(levels), 0, np.arange(len(levels))[:, None])
    return np.take_along_axis(levels, np.maximum.accumulate(rows), axis=0)


def root_mean_square(errors: Floats) -> Floats:
    counts = np.isfinite(errors).sum(axis=0)
    return np.asarray(np.sqrt(np.nansum(errors**2, axis=0) / np.where(counts, counts, np.nan)))
