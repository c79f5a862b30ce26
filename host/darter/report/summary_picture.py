"""One hunt in one small picture: its flight, and the eye and the network at three moments."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from darter.hil.log import Log
from darter.report import figures
from darter.report.episodes import paths, verdict
from darter.report.layers import layer_activity
from darter.report.plots import draw_flight

_MOMENTS = (0.3, 0.65, 0.95)  # of the way through the trial
_HEAT = LinearSegmentedColormap.from_list("heat", ["#081218", "#0b6e7c", "#5fd4dd", "#fffadc"])


def summary_picture(log: Log) -> Figure:
    """Of a simulated log's first success, or else its first trial."""
    trial = next((t for t in log.trials if t.outcome and t.outcome["success"]), log.trials[0])
    flown, commands = paths(trial), trial.commands
    assert flown is not None
    rows: list[tuple[str, NDArray[Any]]] = [("eye", trial.inputs)]
    rows += zip(("prey image", "fovea", "motor"), layer_activity(trial), strict=False)
    with figures.drawing(10, 4.2) as figure:
        halves = figure.add_gridspec(1, 2, width_ratios=(1, 1.1))
        left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
        axes = left.add_subplot(projection="3d")
        draw_flight(axes, flown, f"Simulated trial {trial.index}: {verdict(trial)} (metres)")
        left.legend(loc="lower center", ncols=2)
        grid = right.subplots(len(_MOMENTS), len(rows), squeeze=False)
        for panels, moment in zip(grid, _MOMENTS, strict=True):
            at = int(moment * len(trial))
            for panel, (name, images) in zip(panels, rows, strict=True):
                if images.dtype == np.uint8:
                    panel.imshow(images[at], cmap="gray", vmin=0, vmax=255)
                else:
                    panel.imshow(images[at], cmap=_HEAT, norm=PowerNorm(0.5, 0, 1))
                panel.set(xticks=[], yticks=[], title=name if moment == _MOMENTS[0] else "")
                panel.spines[:].set_visible(False)
            prey = commands["prey_x"][at], commands["prey_y"][at]
            panels[0].plot(*prey, "o", ms=14, mfc="none", color=figures.ORANGE)
            panels[0].set_ylabel(f"{1e3 * (trial.time_s[at] - trial.time_s[0]):.0f} ms")
    return figure
