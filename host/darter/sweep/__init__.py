"""Trials over a grid of settings, in parallel, resumably."""

from darter.sweep.grid import Grid
from darter.sweep.run import run_sweep

__all__ = ["Grid", "run_sweep"]
