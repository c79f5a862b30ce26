"""The driver's report: a drive from above, its camera, and activity by cell type."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from darter.brains.connectome.driving import Floats, Score
from darter.brains.connectome.recording import Recording
from darter.report import figures
from darter.report.page import Fact, Page
from darter.sim.street import DECISIONS, INTERVAL
from darter.sim.street.scene import CAR_HALF_LENGTH, CAR_HALF_WIDTH, LANE_WIDTH, Kind, centre_line

_MOST_TYPES = 24
_VIEWS = (2, 5)
_COLOURS = {
    Kind.PARKED: figures.GREY,
    Kind.ONCOMING: figures.VIOLET,
    Kind.SLOW: figures.ORANGE,
    Kind.CROSSER: figures.ROSE,
}


def street_page(model: str, runs_on: str, score: Score, street: int, drive: Recording) -> Page:
    """All the streets' outcomes, and the given one in detail."""
    page = Page("Connectome driver", f"{model} in the {drive.fleet.world} world, simulated")
    steering_error = np.sqrt(np.mean((drive.commands - drive.expert)[:, 0] ** 2))
    page.facts(
        [
            Fact("Completed", f"{score.completed} of {len(score.outcomes)}", runs_on),
            Fact(f"Street {street}", _words(score.outcomes[street]), "drawn below"),
            Fact("Steering error", f"{steering_error:.3f} rad", "RMS from the expert, that street"),
        ]
    )
    page.heading("From above")
    page.figure(
        from_above(drive),
        "The road as it bends, and straightened with its width stretched. Each obstacle is drawn "
        "where it was when the driver came level with it. Numbers mark the camera's views.",
    )
    page.heading("Camera")
    page.figure(_camera(drive), "Frames as the driver got them, and the pixels that it reads.")
    page.heading("Commands")
    page.figure(_commands(drive), "The expert reads the true state, and here only advises.")
    if drive.activity:
        page.heading("Activity by cell type")
        page.figure(
            _activity(drive),
            "How far a type's neurons are from their means of the last half second, relative to "
            "the type's peak, which follows its name. The largest types come first.",
        )
    rows = zip(score.outcomes, score.decisions, strict=True)
    page.table(
        ["Street", "Outcome", f"Decisions, of {DECISIONS}"],
        [(index, _words(outcome), decisions) for index, (outcome, decisions) in enumerate(rows)],
        folded="Every street",
    )
    return page


def _words(outcome: str) -> str:
    return outcome.replace("_", " ")


def _view_decisions(drive: Recording) -> list[int]:
    count = _VIEWS[0] * _VIEWS[1] - bool(drive.input_pixels)
    return [round(place) for place in np.linspace(0, len(drive.frames) - 1, count)]


def from_above(drive: Recording) -> Figure:
    with figures.drawing(height=4.8) as figure:
        bent, straight = figure.subplots(2, sharex=True, height_ratios=(3, 2))
        _street(bent, drive, drive.fleet.bends[0])
        _street(straight, drive, np.zeros((3, 3)))
        bent.set(aspect="equal", adjustable="datalim", ylabel="y (m)")
        straight.set(ylim=(6, -6), xlabel="x (m)", ylabel="Right of centre (m)")
        for number, decision in enumerate(_view_decisions(drive), 1):
            straight.text(drive.places[decision, 0], -4.6, str(number), ha="center", va="center")
        figure.legend(*straight.get_legend_handles_labels(), loc="outside upper left", ncols=5)
    return figure


def _street(ax: Axes, drive: Recording, bends: Floats) -> None:
    def place(x: Floats, lateral: Floats | float) -> tuple[Floats, Floats]:
        centre, heading = centre_line(bends, x)
        return x, centre + lateral / np.cos(heading)

    def boxes(rows: Sequence[Floats] | Floats, colour: str, label: str = "") -> None:
        x, lateral, length, width = np.reshape(rows, (len(rows), -1, 1)).swapaxes(0, 1)[:4]
        corners = place(x + length * [-1, 1, 1, -1], lateral + width * [-1, -1, 1, 1])
        shapes = PolyCollection(list(np.stack(corners, -1)), color=colour, lw=0, label=label)
        ax.add_collection(shapes)

    end = drive.places[-1, 0] + 10
    x = np.linspace(0, end, 200)
    ax.fill_between(x, place(x, -LANE_WIDTH)[1], place(x, LANE_WIDTH)[1], color=figures.FAINT)
    ax.plot(*place(x, 0), color="white", dashes=(4, 4))
    scenery = drive.fleet.scenery[0]
    boxes(scenery[(scenery[:, 0] > 0) & (scenery[:, 0] < end)], "#eee7da")
    level = abs(drive.obstacles[..., 0] - drive.places[:, :1]).argmin(0)
    met = drive.obstacles[level, np.arange(len(level))]
    for kind, colour in _COLOURS.items():
        if (shown := (drive.fleet.kinds[0] == kind) & (met[:, 0] < end)).any():
            boxes(met[shown], colour, kind.name.lower())
    ax.plot(*place(*drive.places.T), color=figures.TEAL, label="driver")
    boxes([np.append(drive.places[-1], (CAR_HALF_LENGTH, CAR_HALF_WIDTH))], figures.TEAL)
    ax.set_xlim(0, end)
    ax.invert_yaxis()
    ax.grid(False)


def _camera(drive: Recording) -> Figure:
    with figures.drawing(height=2.6) as figure:
        axes = figure.subplots(*_VIEWS).ravel()
        for number, (ax, decision) in enumerate(zip(axes, _view_decisions(drive), strict=False), 1):
            ax.imshow(drive.frames[decision], cmap="gray", vmin=0, vmax=255, interpolation="none")
            ax.set_title(f"{number}: {decision * INTERVAL:.1f} s")
        if drive.input_pixels:
            read = np.full(drive.frames[0].shape, np.nan)
            read.flat[drive.input_pixels] = drive.frames[0].flat[drive.input_pixels]
            axes[-1].imshow(read, cmap="gray", vmin=0, vmax=255, interpolation="none")
            axes[-1].set_title("What it reads of 1")
        for ax in axes:
            ax.set_axis_off()
    return figure


def _commands(drive: Recording) -> Figure:
    labels = ["Steering (rad)", "Speed (m/s)"][: 2 if drive.fleet.world == "crossers" else 1]
    times = np.arange(len(drive.commands)) * INTERVAL
    with figures.drawing(height=0.6 + 1.7 * len(labels)) as figure:
        axes = figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0]
        for column, (ax, label) in enumerate(zip(axes, labels, strict=True)):
            ax.plot(times, drive.expert[:, column], color=figures.ORANGE, label="expert")
            ax.plot(times, drive.commands[:, column], color=figures.TEAL, label="driver")
            ax.set(ylabel=label, xmargin=0)
        axes[0].legend(ncols=2)
        axes[-1].set_xlabel("Time (s)")
    return figure


def _activity(drive: Recording) -> Figure:
    names = list(drive.activity)[:_MOST_TYPES]
    traces = np.array([drive.activity[name] for name in names])
    settled = traces[:, min(20, traces.shape[1] - 1) :]  # the rise from rest would dwarf the rest
    peaks = np.maximum(settled.max(1), 1e-9)
    with figures.drawing(height=1 + 0.2 * len(names)) as figure:
        ax = figure.subplots()
        extent = (0, traces.shape[1] * INTERVAL, len(names) - 0.5, -0.5)
        image = ax.imshow(
            traces / peaks[:, None], "magma", aspect="auto", interpolation="none", extent=extent
        )
        image.set_clim(0, 1)
        labels = [f"{figures.literal(n)} ({p:.2g})" for n, p in zip(names, peaks, strict=True)]
        ax.set_yticks(range(len(names)), labels)
        ax.set_xlabel("Time (s)")
        ax.grid(False)
        figure.colorbar(image, pad=0.01)
    return figure
