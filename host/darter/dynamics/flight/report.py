"""A flight fit as one page: the rules that it learned, and how its insects fly."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from darter.dynamics.flight.fit import Curve, FlightFit
from darter.dynamics.flight.rules import RULES
from darter.dynamics.flight.scene import track_speeds
from darter.dynamics.observer import Floats
from darter.dynamics.plots import band
from darter.report import figures
from darter.report.page import Fact, Page
from darter.sim.tracks import Track

_ACROSS = 4
_SHOWN_SECONDS = 15.0
_SHOWN_TRACKS = 60


def save_report(fit: FlightFit, title: str, path: Path) -> None:
    summary = fit.summary()
    errors, held_out = summary["error_m"], summary["held_out"]
    page = Page(title, "Flight rules, fitted by gradient matching")
    page.facts(
        [
            Fact("Forecast error", f"{100 * errors['model']:.1f} cm", f"{fit.horizon_s:g} s ahead"),
            Fact("Constant velocity", f"{100 * errors['constant_velocity']:.1f} cm", "same start"),
            Fact("Damped velocity", f"{100 * errors['damped_velocity']:.1f} cm", "same start"),
            Fact(
                "Beats constant velocity",
                f"{held_out['better']} of {held_out['count']}",
                f"held-out {held_out['kind']}",
            ),
        ]
    )
    if fit.cast.lamp is None:
        page.text("No lamp was given, so the middle of the swarm stands for it.")
    for species, curves in fit.curves.items():
        page.heading(f"A {species}'s rules")
        page.figure(
            rules(curves),
            "Its acceleration is the sum of these, each in the direction that its title names. "
            "Bands hold 90% of the ensemble.",
        )
    page.heading("Recorded and simulated")
    page.figure(
        _flights(fit),
        "The model's flights are new ones. Hornets are orange, and the lamp is a star.",
    )
    page.save(path)


def rules(curves: dict[str, Curve]) -> Figure:
    rows = -(-len(curves) // _ACROSS)
    with figures.drawing(11, 2.5 * rows) as figure:
        for i, (name, curve) in enumerate(curves.items(), 1):
            # One scale, so that a rule that does not matter looks flat.
            axes = figure.add_subplot(rows, _ACROSS, i, sharey=next(iter(figure.axes), None))
            axes.axhline(0, color=figures.GREY, linewidth=0.8)
            band(axes, curve.cues, curve.members, figures.TEAL)
            axes.set(title=RULES[name].meaning, xlabel=RULES[name].cue, ylabel=RULES[name].unit)
    return figure


def _flights(fit: FlightFit) -> Figure:
    flown = fit.model.fly(_SHOWN_SECONDS, seed=0)
    lamp = np.array(fit.model.lamp_m)
    hornets = [track.name.startswith("hornet") for track in flown]
    with figures.drawing(11, 3.9) as figure:
        recorded, simulated, speeds = figure.subplots(1, 3)
        simulated.sharex(recorded)
        simulated.sharey(recorded)
        _from_above(recorded, fit.cast.tracks, fit.cast.hornets.tolist(), lamp)
        _from_above(simulated, flown, hornets, lamp)
        recorded.set_title("recorded, from above")
        simulated.set_title("the model")
        bins = np.linspace(0, 1.2 * fit.model.species["moth"].fastest_mps, 40).tolist()
        for label, tracks in (("recorded", fit.cast.tracks), ("the model", flown)):
            values = np.concatenate([track_speeds(track) for track in tracks])
            speeds.hist(values, bins, density=True, histtype="step", linewidth=1.6, label=label)
        speeds.set(title="speeds", xlabel="m/s", yticks=[])
        speeds.legend()
    return figure


def _from_above(axes: Axes, tracks: Sequence[Track], hornets: list[bool], lamp: Floats) -> None:
    for track, hornet in list(zip(tracks, hornets, strict=True))[:_SHOWN_TRACKS]:
        x, y, _ = track.positions[track.times <= _SHOWN_SECONDS].T
        colour = figures.ORANGE if hornet else figures.TEAL
        axes.plot(x, -y, color=colour, linewidth=0.5, alpha=0.6, rasterized=True)
    axes.plot(lamp[0], -lamp[1], "*", color=figures.GOLD, markersize=13)
    axes.set(xlabel="m", aspect="equal")
