"""How well `darter dynamics fit` recovers the known effects of simulated systems."""

import click
import numpy as np
from scipy.integrate import solve_ivp

from darter.dynamics.analysis import analyse
from darter.dynamics.series import Series


def closed_orbit(x):
    return np.array([1 - 0.8 * x[1], 0.6 * x[0] - 0.5])


def saturating(x):
    return np.array([1 - x[0] / 5 - x[1] / (1 + x[0]), 1.2 * x[0] / (1 + x[0]) - 0.7])


def food_chain(x):
    """Hastings and Powell's chaotic chain."""
    grazing, hunting = 5 / (1 + 3 * x[0]), 0.1 / (1 + 2 * x[1])
    return np.array(
        [1 - x[0] - grazing * x[1], grazing * x[0] - hunting * x[2] - 0.4, hunting * x[1] - 0.01]
    )


def competitors(x):
    """Vano and others' four chaotic competitors."""
    rivalry = [[1, 1.09, 1.52, 0], [0, 1, 0.44, 1.36], [2.33, 0, 1, 0.47], [1.21, 0.51, 0.35, 1]]
    return np.array([1, 0.72, 1.53, 1.27]) * (1 - np.array(rivalry) @ x)


# Growth per head, a start, the interval between samples and their number.
SYSTEMS = [
    (closed_orbit, [2.0, 0.8], 0.5, 90),
    (saturating, [4.0, 0.3], 0.6, 120),
    (food_chain, [0.8, 0.2, 9.0], 1.5, 200),
    (competitors, [0.3, 0.45, 0.13, 0.35], 2.0, 150),
]


def trial(growth, start, interval, count, noise, seed):
    """Mean effects, true and fitted with their intervals, each in the rate's standard deviations
    for one of the driver's, and whether the fit warned that its series are entangled."""
    rng = np.random.default_rng(seed)
    times = interval * np.arange(count)
    start = np.array(start) * rng.uniform(0.9, 1.1, len(start))
    path = solve_ivp(lambda _, x: x * growth(x), times[[0, -1]], start, t_eval=times, rtol=1e-8).y.T
    nudges = 1e-6 * np.eye(len(start))
    truth = np.mean([[(growth(x + h) - growth(x)) / 1e-6 for h in nudges] for x in path], axis=0).T
    values = path * np.exp(rng.normal(0, noise, path.shape))
    fit = analyse(Series(times, values, tuple("abcd"[: len(start)])), held_out=0, seed=seed)
    unit = path.std(axis=0) / np.std([growth(x) for x in path], axis=0)[:, None]
    warned = any("move together" in note for note in fit.notes)
    return truth * unit, fit.mean_effects() * unit, fit.effect_intervals() * unit[..., None], warned


@click.command()
@click.option("--first-seed", default=100)
@click.option("--seeds", default=5)
def main(first_seed, seeds):
    print("system        noise  strong signs  error  in interval  warned")
    for system in SYSTEMS:
        for noise in (0.02, 0.1):
            trials = [trial(*system, noise, s) for s in range(first_seed, first_seed + seeds)]
            truth, found, intervals, warned = map(np.array, zip(*trials, strict=True))
            strong = np.abs(truth) > 0.3
            right = (np.sign(found) == np.sign(truth))[strong]
            error = np.linalg.norm(found - truth) / np.linalg.norm(truth)
            held = np.mean((intervals[..., 0] <= truth) & (truth <= intervals[..., 1]))
            print(
                f"{system[0].__name__:13} {noise:5.0%}  {right.sum():5} of {len(right):3}"
                f"  {error:5.0%}  {held:11.0%}  {warned.sum():6}"
            )


if __name__ == "__main__":
    main()
