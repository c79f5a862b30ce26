"""The process: networks of linear and exponential units that map states to a rate of change.

A network is f(x) = b + w·x + Σ aⱼ (exp(uⱼ·x) - 1 - uⱼ·x), on standardized x. Any number of linear
units sum to the one map w, and taking each exponential's tangent out of it lets slope and curvature
have priors of their own. Its parameters are laid out as [b, w, a, u]. A whole ensemble is trained
at once, by Levenberg-Marquardt steps on stacked arrays.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from darter.dynamics.observer import Floats

UNITS = 10
SLOPES = (0.03, 0.1, 0.3, 1.0, 3.0)
CURVATURES = (0.001, 0.1, 0.3, 1.0)

_FOLDS = 3
_MEMBERS_A_FOLD = 2
_AS_GOOD = 1.02  # of the best error
_NEGLIGIBLE = 0.004  # of the target's variance
_HOPELESS = 1.25  # a slope this much worse than the best is not tried with more curvature
_MOST_EXPONENT = 12.0
_LEAST_NOISE = 0.02  # of the target's deviation; it keeps a perfect fit from silencing the prior
_MOST_STEPS = 40
_SETTLED = 0.1  # a gain in log posterior too small to matter
_BATCH_BYTES = 8 << 20  # of Jacobians, so that they stay in cache


@dataclass(frozen=True)
class Widths:
    """The prior's standard deviations for w and for a."""

    slope: float
    curvature: float

    def by_parameter(self, inputs: int) -> Floats:
        hidden = 0.7 / np.sqrt(inputs)  # exponents stay near ±1 however many inputs there are
        return np.repeat(
            [3.0, self.slope, self.curvature, hidden], [1, inputs, UNITS, UNITS * inputs]
        )


@dataclass(frozen=True)
class Choice:
    widths: Widths
    errors: dict[Widths, float]  # of each one tried, as a share of the target's variance


def _split(parameters: Floats, inputs: int) -> tuple[Floats, Floats, Floats, Floats]:
    bias, slope = parameters[..., :1], parameters[..., 1 : 1 + inputs]
    output, hidden = np.split(parameters[..., 1 + inputs :], [UNITS], axis=-1)
    return bias, slope, output, hidden.reshape(*hidden.shape[:-1], UNITS, inputs)


def _hidden(hidden: Floats, states: Floats) -> tuple[Floats, Floats]:
    """Each unit's activity, and its derivative."""
    exponents = np.minimum(states @ hidden.swapaxes(-1, -2), _MOST_EXPONENT)
    gains = np.expm1(exponents)
    return gains - exponents, gains


def predict(parameters: Floats, states: Floats) -> Floats:
    """… × n outputs, from … × P parameters and … × n × inputs states, which broadcast."""
    bias, slope, output, hidden = _split(parameters, states.shape[-1])
    activity, _ = _hidden(hidden, states)
    return bias + (states @ slope[..., None] + activity @ output[..., None])[..., 0]


def sensitivities(parameters: Floats, states: Floats) -> Floats:
    """… × n × inputs: the output's derivative by each input."""
    _, slope, output, hidden = _split(parameters, states.shape[-1])
    _, gains = _hidden(hidden, states)
    return slope[..., None, :] + (gains * output[..., None, :]) @ hidden


def _jacobian(parameters: Floats, states: Floats) -> Floats:
    """members × P × n: the output's derivative by each parameter."""
    members, count, inputs = states.shape
    _, _, output, hidden = _split(parameters, inputs)
    activity, gains = _hidden(hidden, states)
    columns = np.ascontiguousarray(states.swapaxes(1, 2))
    pulls = np.ascontiguousarray((gains * output[:, None, :]).swapaxes(1, 2))
    by_hidden = (pulls[:, :, None] * columns[:, None]).reshape(members, -1, count)
    ones = np.ones((members, 1, count))
    return np.concatenate([ones, columns, activity.swapaxes(1, 2), by_hidden], axis=1)


def draw_anchors(widths: Floats, inputs: int, rng: np.random.Generator, spread: bool) -> Floats:
    """The centres of members' priors. Hidden weights are always drawn; with `spread` the rest are
    too, so that what the data leave open varies across the ensemble as it does in the prior."""
    anchors = rng.standard_normal(widths.shape) * widths
    if spread:
        # Opposite pairs, so that the draws move the ensemble's mean as little as they can.
        anchors[1::2] = -anchors[: len(anchors) - 1 : 2]
    anchors[:, : 1 + (0 if spread else inputs + UNITS)] = 0
    return anchors


def train(
    states: Floats, targets: Floats, weights: Floats, anchors: Floats, widths: Floats
) -> Floats:
    """The most probable parameters of each member, with the noise level integrated out.

    Every argument has a row a member: states n × inputs, targets and weights n, the prior's anchors
    and widths P."""
    batch = max(1, _BATCH_BYTES // (8 * anchors.shape[1] * max(targets.shape[1], anchors.shape[1])))
    arrays = (states, targets, weights, anchors, widths)
    return np.concatenate(
        [_descend(*(a[i : i + batch] for a in arrays)) for i in range(0, len(anchors), batch)]
    )


def _descend(
    states: Floats, targets: Floats, weights: Floats, anchors: Floats, widths: Floats
) -> Floats:
    counts = weights.sum(axis=1)

    def judge(trial: Floats, rows: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
        errors = targets[rows] - predict(trial, states[rows])
        noise = (weights[rows] * errors**2).sum(axis=1) / counts[rows] + _LEAST_NOISE**2
        strain = (((trial - anchors[rows]) / widths[rows]) ** 2).sum(axis=1)
        return (counts[rows] * np.log(noise) + strain) / 2, errors, noise

    parameters = anchors.copy()
    parameters[:, : 1 + states.shape[2] + UNITS] = 0
    rows = np.arange(len(anchors))
    cost, errors, noise = judge(parameters, rows)
    damping = np.ones(len(anchors))
    diagonal = np.arange(anchors.shape[1])
    for _ in range(_MOST_STEPS):
        # In units of the prior's widths, its curvature is the identity.
        precision = np.sqrt(weights[rows] / noise[rows, None])
        jacobian = _jacobian(parameters[rows], states[rows])
        jacobian *= precision[:, None, :]
        width = widths[rows]
        curvature = jacobian @ jacobian.swapaxes(1, 2)
        curvature *= width[:, :, None] * width[:, None, :]
        curvature[:, diagonal, diagonal] *= 1 + 1e-12
        curvature[:, diagonal, diagonal] += 1 + damping[rows, None]
        pull = (jacobian @ (errors[rows] * precision)[..., None])[..., 0] * width
        pull -= (parameters[rows] - anchors[rows]) / width
        step = np.linalg.solve(curvature, pull[..., None])[..., 0]
        trial = parameters[rows] + step * width
        trial_cost, trial_errors, trial_noise = judge(trial, rows)
        better = trial_cost < cost[rows]
        kept = rows[better]
        parameters[kept], cost[kept] = trial[better], trial_cost[better]
        errors[kept], noise[kept] = trial_errors[better], trial_noise[better]
        damping[rows] = np.where(better, damping[rows] / 3, damping[rows] * 8 + 1)
        rows = rows[(step * pull).sum(axis=1) > 2 * _SETTLED]
        if not len(rows):
            break
    return parameters


def cross_validate(
    states: Floats, targets: Floats, weights: Floats, rng: np.random.Generator
) -> Choice:
    """Tries priors, from narrow to wide, on blocks of time that their networks did not see."""
    seed = int(rng.integers(2**32))
    errors: dict[Widths, float] = {}
    slopes = list(SLOPES)
    for curvature in CURVATURES:
        # Curvature never outruns slope, which it could then only imitate.
        if candidates := [Widths(slope, curvature) for slope in slopes if slope >= curvature]:
            errors |= _fold_errors(candidates, states, targets, weights, seed)
        slopes = [c.slope for c in candidates if errors[c] <= _HOPELESS * min(errors.values())]
    # Curvature has to earn its place. So has a narrow slope, since it claims that whatever the data
    # leave open is near zero.
    enough = _AS_GOOD * min(errors.values()) + _NEGLIGIBLE
    least = min(widths.curvature for widths, error in errors.items() if error <= enough)
    rivals = {widths: error for widths, error in errors.items() if widths.curvature == least}
    tied = [w for w, error in rivals.items() if error <= min(rivals.values()) + _NEGLIGIBLE]
    return Choice(max(tied, key=lambda widths: widths.slope), errors)


def _fold_errors(
    candidates: list[Widths], states: Floats, targets: Floats, weights: Floats, seed: int
) -> dict[Widths, float]:
    count, inputs = states.shape
    left_out = np.arange(count) * _FOLDS // count == np.arange(_FOLDS)[:, None]
    each = _FOLDS * _MEMBERS_A_FOLD
    widths = [np.tile(candidate.by_parameter(inputs), (each, 1)) for candidate in candidates]
    # Every candidate starts from the same hidden weights, so that luck does not choose among them.
    anchors = [draw_anchors(w, inputs, np.random.default_rng(seed), spread=False) for w in widths]
    members = each * len(candidates)
    parameters = train(
        np.broadcast_to(states, (members, count, inputs)),
        np.broadcast_to(targets, (members, count)),
        np.tile(np.repeat(weights * ~left_out, _MEMBERS_A_FOLD, axis=0), (len(candidates), 1)),
        np.concatenate(anchors),
        np.concatenate(widths),
    ).reshape(len(candidates), _FOLDS, _MEMBERS_A_FOLD, -1)
    errors = np.zeros(len(candidates))
    for fold, out in enumerate(left_out):
        seen = np.clip(states[out], states[~out].min(axis=0), states[~out].max(axis=0))
        guesses = predict(parameters[:, fold], seen).mean(axis=1)
        errors += (guesses - targets[out]) ** 2 @ weights[out] / weights.sum()
    return dict(zip(candidates, errors.tolist(), strict=True))
