"""Simulated systems whose interactions are known."""

import numpy as np
from scipy.integrate import solve_ivp

from darter.dynamics.series import Series

# Growth per head is GROWTH + PAIR @ abundances.
GROWTH = np.array([1.0, -0.5])
PAIR = np.array([[0.0, -0.8], [0.6, 0.0]])


def solve(rates, start, times):
    return solve_ivp(rates, (0, times[-1]), start, t_eval=times, rtol=1e-8, atol=1e-10).y.T


def predator_and_prey(times=None, noise=0.03, seed=0):
    times = np.arange(0, 45, 0.5) if times is None else times
    values = solve(lambda _, x: x * (GROWTH + PAIR @ x), [2.0, 0.8], times)
    values *= np.exp(np.random.default_rng(seed).normal(0, noise, values.shape))
    return Series(times, values, ("prey", "predator"))


def write_series(path, series):
    rows = np.column_stack([series.times, series.values])
    np.savetxt(path, rows, "%.6g", ",", header=",".join(["t", *series.names]), comments="")
    return path
