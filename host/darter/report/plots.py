"""The still figures of a log. Each takes about the same room whatever the log's length."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from darter.hil.log import Log, Stretch
from darter.report import figures
from darter.report.episodes import outputs

PANELS = 8

_POINTS = 1200
_SIGHT_LINES = 12


def draw_flight(axes: Any, paths: NDArray[np.float64], title: str) -> None:
    """On 3D axes, to one scale."""
    hunter, prey = paths
    low, high = paths.min(axis=(0, 1)), paths.max(axis=(0, 1))
    span = np.maximum(1.1 * (high - low), max(0.45 * (high - low).max(), 0.01))
    limits = (low + high)[:, None] / 2 + span[:, None] * [-0.5, 0.5]
    for at in np.linspace(0, len(hunter) - 1, _SIGHT_LINES).astype(int):
        axes.plot(*paths[:, at].T, color=figures.GREY, lw=0.6)
    for path, colour, name in ((hunter, figures.TEAL, "hunter"), (prey, figures.ORANGE, "prey")):
        axes.plot(*path.T[:2], limits[2, 0], color=colour, alpha=0.2, lw=1.5)
        axes.plot(*path.T, color=colour, lw=2, marker="o", ms=4, markevery=[-1], label=name)
    axes.set(xlim=limits[0], ylim=limits[1], zlim=limits[2], title=title)
    axes.set_box_aspect(span)
    axes.view_init(elev=24, azim=-62)
    for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
        axis.set_major_locator(MaxNLocator(3))
        axis.set_pane_color("#f7fafb")
    axes.tick_params(labelsize=7.5, pad=0)


def flights(titled: Sequence[tuple[str, NDArray[np.float64]]]) -> Figure:
    across = min(len(titled), 3)
    down = math.ceil(len(titled) / across)
    with figures.drawing(3.7 * across, 3 * down) as figure:
        for place, (title, paths) in enumerate(titled, 1):
            draw_flight(figure.add_subplot(down, across, place, projection="3d"), paths, title)
    return figure


def draw_series(axes: Axes, times: NDArray[Any], values: NDArray[Any], **style: Any) -> None:
    """A long series is drawn as the least and greatest of each bin, so that no spike is lost."""
    values = values.astype(np.float64)
    if len(times) <= 2 * _POINTS:
        axes.plot(times, values, lw=1.1, **style)
        return
    edges = np.linspace(0, len(times), _POINTS, endpoint=False).astype(int)
    least, greatest = np.fmin.reduceat(values, edges), np.fmax.reduceat(values, edges)
    axes.fill_between(times[edges], least, greatest, lw=0.5, **style)


def commands(log: Log) -> Figure:
    series = outputs(log)[:PANELS]
    if log.tables.shape.steers:
        series += [
            ("prey x", "pixels", log.commands["prey_x"]),
            ("prey y", "pixels", log.commands["prey_y"]),
        ]
    with figures.drawing(11, 0.6 + 1.15 * len(series)) as figure:
        panels = figure.subplots(len(series), sharex=True, squeeze=False)[:, 0]
        for index, (axes, (name, unit, values)) in enumerate(zip(panels, series, strict=True)):
            draw_series(axes, log.time_s, values, color=figures.PALETTE[index % 2])
            axes.set_ylabel(figures.literal(f"{name}\n({unit})" if unit else name))
            axes.margins(x=0)
        panels[-1].set_xlabel("time (s)")
    return figure


def inputs(frames: Stretch) -> Figure:
    """For a brain whose input is no picture."""
    rows = frames[:: math.ceil(len(frames) / _POINTS)].inputs
    with figures.drawing(11, 2.8) as figure:
        axes = figure.subplots()
        extent = (0, len(frames), rows.shape[1], 0)
        figure.colorbar(
            axes.imshow(
                rows[:, :: math.ceil(rows.shape[1] / _POINTS)].T, aspect="auto", extent=extent
            )
        )
        axes.set(xlabel="input", ylabel="byte")
        axes.grid(False)
    return figure


def closest_approaches(metres: NDArray[np.float64], mark_m: float, mark: str) -> Figure:
    with figures.drawing(11, 2.6) as figure:
        axes = figure.subplots()
        axes.ecdf(
            100
            * np.quantile(
                metres, np.linspace(0, 1, min(len(metres), _POINTS)), method="inverted_cdf"
            )
        )
        axes.axvline(100 * mark_m, color=figures.ORANGE, ls="--", label=mark)
        axes.set(xlabel="closest approach (cm)", ylabel="share of trials", xscale="log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
        figure.legend(loc="outside upper right")
    return figure


def timing(frames: Stretch, basis: str) -> Figure:
    seconds = frames.timing
    with figures.drawing(11, 2.8) as figure:
        step, latency = figure.subplots(1, 2)
        draw_series(step, frames.time_s, 1e6 * seconds["step_s"], color=figures.TEAL)
        step.set(title=f"The brain's step ({basis})", xlabel="time (s)", ylabel="µs", ylim=0)
        draw_series(latency, frames.time_s, 1e3 * seconds["latency_s"], color=figures.VIOLET)
        latency.set(
            title="Frame to command (measured by the host)", xlabel="time (s)", ylabel="ms", ylim=0
        )
    return figure
