"""Fits a flight model to tracks, and scores its forecasts on insects that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from darter.dynamics.flight.matching import Matcher, sightings
from darter.dynamics.flight.model import FlightModel, Network, Species
from darter.dynamics.flight.rules import Mask, Strengths, Swarm, advance
from darter.dynamics.flight.scene import HISTORY_S, Cast, Scene, track_speeds
from darter.dynamics.observer import Floats
from darter.errors import InputError
from darter.progress import Progress, silent
from darter.sim.tracks import Track

HORIZON_S = 0.5
MAX_HORIZON_S = 5.0
MEMBERS = 20

_LAGS = (0.0, HISTORY_S / 4, HISTORY_S / 2, HISTORY_S)
_RIDGES = (1e-5, 1e-4, 1e-3)
_VELOCITY_SAMPLES = (1, 2, 4, 8, 16)
_FORECAST_STEP_S = 0.0625
_LEAST_ANIMALS = 6  # with fewer, stretches of time are held out in their place
_STRETCHES = 9
_LEAST_FORECASTS = 20
_TUNING_MOMENTS = 400
_CURVE_POINTS = 40
_STARTS = 40
_CRUISE_HZ = (0.0, 2.0, 6.0, 15.0)


@dataclass(frozen=True)
class Curve:
    """A rule's strength over the middle 98% of its cue, by each member of the ensemble."""

    cues: Floats
    strength: Floats
    members: Floats


@dataclass(frozen=True)
class FlightFit:
    model: FlightModel
    cast: Cast
    curves: dict[str, dict[str, Curve]]  # by species and rule
    horizon_s: float
    errors: dict[str, Floats]  # of each held-out forecast, in metres, by method
    groups: NDArray[np.intp]  # the animal or stretch of each forecast
    held_out: str  # which of those a group is
    lag_s: float

    def summary(self) -> dict[str, Any]:
        gain = self.errors["constant_velocity"] - self.errors["model"]
        better = [gain[self.groups == group].mean() > 0 for group in np.unique(self.groups)]
        return {
            "horizon_s": self.horizon_s,
            "error_m": {method: float(errors.mean()) for method, errors in self.errors.items()},
            "forecasts": len(self.groups),
            "held_out": {"kind": self.held_out, "count": len(better), "better": int(sum(better))},
            "lag_s": self.lag_s,
            "rules": {
                species: {
                    rule: {
                        "cue": curve.cues.tolist(),
                        "strength": curve.strength.tolist(),
                        "deviation": curve.members.std(axis=0).tolist(),
                    }
                    for rule, curve in curves.items()
                }
                for species, curves in self.curves.items()
            },
        }


class _Forecasts:
    """Forecasts from the raw past. The velocity's window is the best for constant velocity."""

    def __init__(self, scene: Scene, lamp: Floats, horizon: float, training: Mask) -> None:
        def constant_velocity_error(start: tuple[Floats, Floats, Floats]) -> float:
            misses = np.linalg.norm(start[0] + horizon * start[1] - start[2], axis=-1)
            return float(np.nansum(misses[training]))

        starts = (scene.recorded(back, horizon) for back in _VELOCITY_SAMPLES)
        now, self.velocities, later = min(starts, key=constant_velocity_error)
        self._swarm = scene.swarm(now, self.velocities, lamp)
        self._horizon = horizon
        self.moves = later - now
        self.possible = np.isfinite(later).all(axis=-1)

    def errors(self, strengths: Mapping[str, Strengths], wanted: Mask, stride: int = 1) -> Floats:
        """The whole swarm is flown together, since nobody's future is known."""
        moments = np.flatnonzero(wanted.any(axis=1))[::stride]
        start = self._swarm
        kinds = {species: mask[moments] for species, mask in start.kinds.items()}
        swarm = Swarm(start.positions[moments], start.velocities[moments], kinds)
        steps = int(np.ceil(self._horizon / _FORECAST_STEP_S))
        for _ in range(steps):
            swarm = advance(swarm, strengths, self._horizon / steps)
        misses = swarm.positions - start.positions[moments] - self.moves[moments]
        return np.asarray(np.linalg.norm(misses, axis=-1)[wanted[moments]])

    def baselines(self, training: Mask, wanted: Mask) -> dict[str, Floats]:
        """Constant velocity, and that shortened by the factor that best fits the training data."""
        velocities, moves = self.velocities[training], self.moves[training]
        lasting = (velocities * moves).sum() / max((velocities**2).sum(), 1e-12)
        return {
            name: np.linalg.norm(self.velocities[wanted] * seconds - self.moves[wanted], axis=-1)
            for name, seconds in (
                ("constant_velocity", self._horizon),
                ("damped_velocity", lasting),
            )
        }


def _groups(scene: Scene) -> tuple[NDArray[np.intp], str]:
    """What is held out or resampled together, for each slot."""
    names, animals = np.unique([track.name for track in scene.cast.tracks], return_inverse=True)
    stretches = np.arange(len(scene.times))[:, None] * _STRETCHES // len(scene.times)
    if len(np.unique(animals[scene.who[scene.kinds["moth"]]])) < _LEAST_ANIMALS:
        return np.broadcast_to(stretches, scene.who.shape), "stretches"
    return np.where(scene.kinds["moth"], animals[scene.who], len(names) + stretches), "animals"


def _a_third(groups: NDArray[np.intp], among: Mask, rng: np.random.Generator) -> Mask:
    return among & np.isin(groups, rng.permutation(np.unique(groups[among]))[::3])


def fit_flight(
    tracks: Sequence[Track],
    *,
    hornet: str | None = None,
    lamp: Floats | None = None,
    horizon_s: float = HORIZON_S,
    seed: int = 0,
    progress: Progress = silent,
) -> FlightFit:
    """A third of the moths are held out, and a third of the rest choose the lag and the prior. The
    model returned is then fitted to all. Without a lamp, the swarm's middle stands for it."""
    if not 0 < horizon_s <= MAX_HORIZON_S:
        raise InputError(f"the horizon is above 0 and at most {MAX_HORIZON_S:g} s")
    rng = np.random.default_rng(seed)
    progress("Smoothing the tracks", 0, None)
    scene = Scene(Cast(tracks, hornet, lamp))
    motion = scene.smooth(_LAGS)
    moths, (groups, group_kind) = scene.kinds["moth"], _groups(scene)
    tested = _a_third(groups, moths, rng)
    tuning = _a_third(groups, moths & ~tested, rng)
    too_little = InputError(f"too little flight to fit rules and test {horizon_s:g} s forecasts")
    if not (moths & ~tested & ~tuning).any():
        raise too_little
    centre = scene.cast.lamp
    if centre is None:
        centre = np.median(motion[0, 0][moths & ~tested], axis=0)
    swarms = [scene.swarm(positions, velocities, centre) for positions, velocities, _ in motion]
    matchers = {
        species: Matcher(species, swarms, motion[:, 2], ~tested[mask])
        for species, mask in scene.kinds.items()
        if mask.any()
    }
    matchers = {species: matcher for species, matcher in matchers.items() if matcher.layers}
    forecasts = _Forecasts(scene, centre, horizon_s, moths & ~tested)
    scored, tuned = tested & forecasts.possible, tuning & forecasts.possible
    if "moth" not in matchers or min(scored.sum(), tuned.sum()) < _LEAST_FORECASTS:
        raise too_little

    def strengths(unseen: Mask, lag: int, ridge: float) -> dict[str, dict[str, Network]]:
        return {
            species: matcher.networks(
                matcher.solve((~unseen[scene.kinds[species]]).astype(float), lag, ridge)
            )
            for species, matcher in matchers.items()
        }

    stride = -(-int(tuned.any(axis=1).sum()) // _TUNING_MOMENTS)
    candidates = [(lag, ridge) for lag in range(len(_LAGS)) for ridge in _RIDGES]
    trials = []
    for candidate in candidates:
        trials.append(
            forecasts.errors(strengths(tested | tuning, *candidate), tuned, stride).mean()
        )
        progress("Choosing the lag and the prior", len(trials), len(candidates))
    lag, ridge = candidates[int(np.nanargmin(trials))]
    errors = {"model": forecasts.errors(strengths(tested, lag, ridge), scored)}
    errors |= forecasts.baselines(moths & ~tested & forecasts.possible, scored)
    species, curves = {}, {}
    for name, matcher in matchers.items():
        mask = scene.kinds[name]
        species[name] = _species(matcher, mask, lag, ridge)
        curves[name] = _curves(matcher, species[name], groups[mask], lag, ridge, rng)
    model = FlightModel.model_validate(
        {"format": "darter-flight", "version": 1, "lamp_m": centre.tolist(), "species": species}
    )
    model = _with_cruise(model, matchers["moth"].sensed["speed"].values, seed)
    return FlightFit(
        model, scene.cast, curves, horizon_s, errors, groups[scored], group_kind, _LAGS[lag]
    )


def _species(matcher: Matcher, mask: Mask, lag: int, ridge: float) -> Species:
    solution = matcher.solve(np.ones(mask.sum()), lag, ridge)
    sizes, lasting = matcher.gusts(solution, _LAGS)
    crowds = mask.sum(axis=1)
    distances, toward = matcher.sensed["lamp"]
    places = -distances * toward[:, 0]
    return Species(
        strengths=matcher.networks(solution),
        count=int(np.median(np.repeat(crowds, crowds))),
        starts=places[np.linspace(0, len(places) - 1, _STARTS).astype(int)].round(4).tolist(),
        gust_mps2=sizes,
        gust_s=lasting,
        fastest_mps=max(1e-3, float(np.quantile(matcher.sensed["speed"].values, 0.999))),
        cruise_mps=max(1e-3, float(np.median(matcher.sensed["speed"].values))),
        cruise_hz=0,
        reach_m=max(1e-3, float(np.quantile(distances, 0.995))),
    )


def _with_cruise(model: FlightModel, speeds: Floats, seed: int) -> FlightModel:
    """Real insects swerve more than they surge, which random gusts do not capture. This picks how
    firmly simulated moths hold their speed, so that their speeds are spread like those recorded."""
    levels = np.linspace(0.1, 0.9, 9)

    def holding(rate: float) -> FlightModel:
        moth = model.species["moth"].model_copy(update={"cruise_hz": rate})
        return model.model_copy(update={"species": model.species | {"moth": moth}})

    def mismatch(candidate: FlightModel) -> float:
        flown = np.concatenate([track_speeds(track) for track in candidate.fly(5.0, seed)])
        return float(np.abs(np.quantile(flown, levels) - np.quantile(speeds, levels)).sum())

    return min(map(holding, _CRUISE_HZ), key=mismatch)


def _curves(
    matcher: Matcher,
    species: Species,
    groups: NDArray[np.intp],
    lag: int,
    ridge: float,
    rng: np.random.Generator,
) -> dict[str, Curve]:
    """Members weight whole animals at random, since an animal's samples are not independent."""
    members = [
        matcher.networks(matcher.solve(rng.exponential(size=groups.max() + 1)[groups], lag, ridge))
        for _ in range(MEMBERS)
    ]
    curves = {}
    for rule, network in species.strengths.items():
        low, high = np.quantile(sightings(matcher.sensed[rule]), [0.01, 0.99])
        cues = np.linspace(low, high, _CURVE_POINTS)
        curves[rule] = Curve(cues, network(cues), np.array([m[rule](cues) for m in members]))
    return curves
