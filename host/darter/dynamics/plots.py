"""Pictures of an analysis: the fit, the interaction network, and effects through time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from darter.dynamics.analysis import INTERVAL, Analysis
from darter.dynamics.observer import Floats
from darter.report import figures

SHOWN_DRIVERS = 4
LEAST_SHARE = 0.05

_CURVE_POINTS = 600


def band(axes: Axes, x: Floats, members: Floats, colour: str, **style: Any) -> None:
    """An ensemble's median, inside its 90% band."""
    low, high = np.quantile(members, INTERVAL, axis=0)
    axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    axes.plot(x, np.median(members, axis=0), color=colour, **style)


def fit(analysis: Analysis) -> Figure:
    series, model, observed = analysis.series, analysis.model, analysis.observed
    times = np.linspace(observed.times[0], observed.times[-1], _CURVE_POINTS)
    curves = model.scale.to_values(observed.curves(times)[0])
    samples = np.maximum(series.values, model.scale.floors)
    matched = model.rates(observed.levels.mean(axis=0))
    runs = [(analysis.forecast, figures.VIOLET, "forecast")]
    if analysis.held_out:
        runs.append((analysis.held_out.forecast, figures.ORANGE, "held-out run"))
    with figures.drawing(11, 0.7 + 1.9 * len(model.affected)) as figure:
        grid = figure.subplots(len(model.affected), 2, squeeze=False, sharex="col")
        for row, ((left, right), i) in enumerate(zip(grid, model.affected, strict=True)):
            left.plot(series.times, samples[:, i], ".", ms=3, color=figures.INK, rasterized=True)
            band(left, times, curves[..., i], figures.TEAL, label="observer")
            for run, colour, label in runs:
                band(
                    left, run.times, model.scale.to_values(run.levels)[..., i], colour, label=label
                )
            left.set_yscale("log" if model.scale.logged[i] else "linear")
            left.set_title(figures.literal(series.names[i]))
            band(right, observed.times, observed.rates[..., i], figures.TEAL, linewidth=1)
            band(right, observed.times, matched[..., row], figures.ROSE, label="process")
            right.set_title("growth per head" if model.scale.logged[i] else "rate of change")
        for axes in grid[-1]:
            axes.set_xlabel(figures.literal(series.time_name))
        handles = [h for axes in grid[0] for h in axes.get_legend_handles_labels()[0]]
        figure.legend(handles=handles, loc="outside upper right", ncols=4)
    return figure


def network(analysis: Analysis) -> Figure:
    names = analysis.series.names
    angles = np.pi - 2 * np.pi * np.arange(len(names)) / len(names)
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    effects, shares, sure = analysis.mean_effects(), analysis.shares(), analysis.sure()
    many = len(names) > 6
    with figures.drawing(10, 8.5 if many else 2.6 if len(names) < 3 else 4.6) as figure:
        axes = figure.subplots()
        for row, driver in np.argwhere(shares >= LEAST_SHARE):
            if many and not sure[row, driver]:
                continue
            style = {
                "color": figures.TEAL if effects[row, driver] > 0 else figures.ORANGE,
                "linewidth": 0.6 + 6 * shares[row, driver],
                "alpha": 0.9 if sure[row, driver] else 0.25,
            }
            _link(axes, places[driver], places[analysis.model.affected[row]], style)
        axes.scatter(places[:, 0], places[:, 1], s=130, color=figures.INK, zorder=3)
        for name, (x, y) in zip(names, places, strict=True):
            side = "center" if abs(x) < 0.05 else "left" if x > 0 else "right"
            axes.text(1.26 * x, 1.26 * y, figures.literal(name), ha=side, va="center", size=11)
        height = 0.55 if len(names) < 3 else 1.4
        axes.set(xlim=(-2.1, 2.1), ylim=(-height, height), aspect="equal")
        axes.set_axis_off()
    return figure


def _link(axes: Axes, start: Floats, end: Floats, style: dict[str, Any]) -> None:
    if (start == end).all():
        around = np.linspace(0, 2 * np.pi, 40)
        axes.plot(
            *(1.1 * start[:, None] + 0.1 * np.array([np.cos(around), np.sin(around)])), **style
        )
        return
    arrow = FancyArrowPatch(
        (start[0], start[1]),
        (end[0], end[1]),
        arrowstyle="-|>",
        connectionstyle="arc3,rad=0.18",
        mutation_scale=16,
        shrinkA=11,
        shrinkB=11,
        joinstyle="miter",
        **style,
    )
    axes.add_patch(arrow)


def influences(analysis: Analysis) -> Figure:
    names, times, shares = analysis.series.names, analysis.observed.times, analysis.shares()
    with figures.drawing(11, 0.5 + 1.9 * len(shares)) as figure:
        grid = figure.subplots(len(shares), 2, squeeze=False, sharex=True)
        for row, (left, right) in enumerate(grid):
            largest = np.sort(np.argsort(-shares[row])[:SHOWN_DRIVERS])
            lines = []
            for colour, driver in zip(figures.PALETTE, largest, strict=False):
                band(left, times, analysis.effects[row, ..., driver], colour)
                band(right, times, analysis.contributions[row, ..., driver], colour)
                lines.append(right.lines[-1])
            left.set_title(f"effects on {figures.literal(analysis.affected[row])}")
            right.set_title("contributions")
            labels = [" " + figures.literal(names[driver]) for driver in largest]
            right.legend(lines, labels, loc="upper left", bbox_to_anchor=(1, 1))
        for axes in grid[-1]:
            axes.set_xlabel(figures.literal(analysis.series.time_name))
    return figure
