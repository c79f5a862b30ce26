"""A sweep's rates: the first setting along x, a line for each of the second, a panel the rest."""

import math
from itertools import islice, product

import numpy as np
from matplotlib.figure import Figure

from darter.hunt import Score
from darter.report import figures
from darter.sweep.grid import Grid

_PANELS = 24
_MARKERS = "osD^v"


def draw(grid: Grid, scores: dict[tuple[str, ...], Score]) -> Figure:
    names, values = list(grid.axes), list(grid.axes.values())
    panels = list(islice(product(*values[2:]), _PANELS))
    across = min(len(panels), 3)
    down = math.ceil(len(panels) / across)
    ticks, places = _along_x(values[0])
    modes = {config.mode for config in grid.points.values()}
    success = "caught" if modes == {"intercept"} else "clear" if modes == {"avoid"} else "succeeded"
    with figures.drawing(2.8 + 4.2 * across, 0.4 + 3.5 * down) as figure:
        for number, rest in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, number)
            for index, second in enumerate(product(*values[1:2])):
                line = [scores[tick, *second, *rest] for tick in ticks]
                [drawn] = axes.plot(
                    places,
                    [100 * score.success_rate for score in line],
                    marker=_MARKERS[index % len(_MARKERS)],
                    ms=4,
                    label=figures.literal("".join(second)) if number == 1 else None,
                )
                low, high = 100 * np.array([score.interval for score in line]).T
                axes.fill_between(places, low, high, color=drawn.get_color(), alpha=0.15, lw=0)
            axes.set_xticks(places, [figures.literal(tick[-24:]) for tick in ticks])
            title = ", ".join(f"{name} = {v}" for name, v in zip(names[2:], rest, strict=True))
            axes.set(title=figures.literal(title), xlabel=names[0], ylim=(0, 102))
            axes.set_ylabel(f"{success} (%)")
        if len(names) > 1:
            figure.legend(title=names[1], loc="outside right center")
        figure.suptitle("Simulated trials, with 95% intervals", fontsize=10)
    return figure


def _along_x(values: list[str]) -> tuple[list[str], list[float]]:
    try:
        return sorted(values, key=float), sorted(map(float, values))
    except ValueError:
        return values, list(range(len(values)))
