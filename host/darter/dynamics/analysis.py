"""Bayesian neural gradient matching, from a set of series to who affects whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from darter.dynamics import forecast
from darter.dynamics.model import Matcher, Model, Observed, observe
from darter.dynamics.observer import Floats
from darter.dynamics.process import Choice
from darter.dynamics.series import LEAST_SAMPLES, Scale, Series
from darter.errors import InputError
from darter.progress import Progress, silent

OBSERVERS = 100
PROCESSES = 30
HELD_OUT = 1 / 3
MAX_MEMBERS = 300
MAX_FORECAST = 10_000
INTERVAL = (0.05, 0.95)


@dataclass(frozen=True)
class Analysis:
    """`effects` and `contributions` are affected × members × times × drivers, at the times of
    `observed`. An effect is the derivative of the affected series' rate by the driver's value, and
    a contribution is that times the driver's own change."""

    series: Series
    observed: Observed
    model: Model
    priors: list[Choice]
    effects: Floats
    contributions: Floats
    held_out: forecast.HeldOut | None
    forecast: forecast.Forecast
    notes: tuple[str, ...]

    @property
    def affected(self) -> list[str]:
        return [self.series.names[i] for i in self.model.affected]

    def mean_effects(self) -> Floats:
        return np.asarray(self.effects.mean(axis=(1, 2)))

    def effect_intervals(self) -> Floats:
        """affected × drivers × 2, holding 90% of a normal with the ensemble's mean and spread.
        Thirty members are too few for their own tails to be read."""
        spread = self.effects.mean(axis=2).std(axis=1, ddof=1)
        return np.asarray(self.mean_effects()[..., None] + spread[..., None] * [-1.645, 1.645])

    def sure(self) -> np.ndarray[Any, np.dtype[np.bool_]]:
        """Whether each effect's interval lies on one side of zero."""
        return np.asarray(np.abs(np.sign(self.effect_intervals()).sum(axis=-1)) == 2)

    def shares(self) -> Floats:
        """Each driver's share of the sum of squared contributions."""
        return _shares(self.contributions.mean(axis=1))

    def share_intervals(self) -> Floats:
        return np.moveaxis(np.quantile(_shares(self.contributions), INTERVAL, axis=1), 0, -1)

    def explained(self) -> Floats:
        """The share of each observed rate's variance that the process accounts for."""
        rates = self.observed.rates.mean(axis=0)[:, self.model.affected]
        errors = self.model.rates(self.observed.levels.mean(axis=0)).mean(axis=0) - rates
        return np.asarray(1 - (errors**2).mean(axis=0) / rates.var(axis=0))

    def summary(self) -> dict[str, Any]:
        """Plain values, by name, ready for JSON."""
        names, affected = self.series.names, self.affected

        def by_pair(matrix: Floats) -> dict[str, dict[str, Any]]:
            rows = zip(affected, matrix.tolist(), strict=True)
            return {name: dict(zip(names, row, strict=True)) for name, row in rows}

        values = self.model.scale.to_values(self.forecast.levels[:, 1:])
        low, middle, high = np.quantile(values, [INTERVAL[0], 0.5, INTERVAL[1]], axis=0)
        return {
            "effects": by_pair(self.mean_effects()),
            "effect_intervals": by_pair(self.effect_intervals()),
            "contributions": by_pair(self.shares()),
            "contribution_intervals": by_pair(self.share_intervals()),
            "series": {name: self._about(row) for row, name in enumerate(affected)},
            "forecast": {
                "time": self.forecast.times[1:].tolist(),
                "values": {
                    names[i]: {
                        "median": middle[:, i].tolist(),
                        "low": low[:, i].tolist(),
                        "high": high[:, i].tolist(),
                    }
                    for i in self.model.affected
                },
            },
            "time": self.series.time_name,
            "rows": len(self.series.times),
            "notes": list(self.notes),
        }

    def _about(self, row: int) -> dict[str, Any]:
        i = self.model.affected[row]
        about = {
            "scale": "log" if self.model.scale.logged[i] else "linear",
            "explained": float(self.explained()[row]),
            "prior": vars(self.priors[row].widths),
            "held_out_error": None,
        }
        if (
            self.held_out
            and np.isfinite([self.held_out.one_step[i], self.held_out.free_run[i]]).all()
        ):
            kinds = ("one_step", "no_change", "free_run", "training_mean")
            about["held_out_error"] = {k: float(getattr(self.held_out, k)[i]) for k in kinds}
        return about


def _shares(contributions: Floats) -> Floats:
    squares = (contributions**2).sum(axis=-2)
    return np.asarray(squares / squares.sum(axis=-1, keepdims=True))


def analyse(
    series: Series,
    *,
    drivers: Sequence[str] = (),
    linear: Sequence[str] = (),
    observers: int = OBSERVERS,
    processes: int = PROCESSES,
    held_out: float = HELD_OUT,
    steps_ahead: int = 10,
    seed: int = 0,
    progress: Progress = silent,
) -> Analysis:
    """Fits the early rows alone and scores that fit on the last `held_out` of them, then fits them
    all for the effects and the forecast. Each fit cross-validates its own prior.

    `drivers` affect the others and are not modelled. `linear` series are not logged."""
    affected = np.flatnonzero(~series.among(drivers))
    if not len(affected):
        raise InputError("every series is a driver, which leaves nothing to model")
    if not (2 <= min(observers, processes) <= max(observers, processes) <= MAX_MEMBERS):
        raise InputError(f"an ensemble has from 2 to {MAX_MEMBERS} members")
    if not (0 <= held_out < 1 and 0 <= steps_ahead <= MAX_FORECAST):
        raise InputError(f"hold out a share below 1, and forecast at most {MAX_FORECAST:,} steps")
    scale = Scale.of(series, linear)
    notes = [*series.notes, *_notes(series, scale)]

    def fit(rows: Series, task: str) -> tuple[Observed, list[Choice], Model, Floats]:
        rng = np.random.default_rng(seed)
        progress(task, 0, len(affected))
        observed = observe(rows, scale, observers, rng)
        matcher = Matcher(observed, scale, affected)
        priors: list[Choice] = []
        networks = []
        for done, i in enumerate(affected.tolist(), 1):
            priors.append(matcher.cross_validate(i, rng))
            networks.append(matcher.train(i, priors[-1].widths, processes, rng))
            progress(task, done, len(affected))
        ends = observed.levels[np.arange(processes) % observers, -1]
        return observed, priors, matcher.model(networks), ends

    scores = None
    if (first := round(len(series.times) * (1 - held_out))) < len(series.times):
        try:
            seen, _, early, ends = fit(series.head(first), "Fitting the early rows")
        except InputError as error:
            notes.append(f"Nothing was held out, because in the early rows {error}.")
        else:
            # Rows between the last at which every series was known and `first` are held out too.
            first = int(np.searchsorted(series.times, seen.times[-1])) + 1
            scores = forecast.score(
                early, ends, series.times, scale.to_levels(series.values), first
            )
    observed, priors, model, ends = fit(series, "Fitting all rows")
    if entangled := [repr(series.names[i]) for i in np.flatnonzero(observed.entangled(scale))]:
        notes.append(
            f"{', '.join(entangled)} move together so closely that their separate effects may be "
            "wrong, even in sign."
        )
    levels = observed.levels.mean(axis=0)
    effects = model.effects(levels)
    changes = observed.rates.mean(axis=0) * np.where(scale.logged, scale.to_values(levels), 1)
    future = observed.times[-1] + np.median(np.diff(series.times)) * np.arange(steps_ahead + 1)
    ahead = forecast.run(model, ends, future, np.tile(levels[-1], (len(future), 1)))
    return Analysis(
        series, observed, model, priors, effects, effects * changes, scores, ahead, tuple(notes)
    )


def _notes(series: Series, scale: Scale) -> list[str]:
    notes = []
    for name, column, floor in zip(series.names, series.values.T, scale.floors, strict=True):
        if missing := np.isnan(column).sum():
            notes.append(f"{name!r} is missing at {missing} of {len(column)} times.")
        if raised := (column < floor).sum():
            doubt = " Its effects rest on few sightings." if 2 * raised > len(column) else ""
            notes.append(
                f"{name!r} is at or near zero {raised} times, taken as {floor:.3g}.{doubt}"
            )
    if len(series.times) < LEAST_SAMPLES * len(series.names) / 2:
        notes.append("There are few rows for so many series, so the prior weighs heavily.")
    return notes
