"""An analysis as one page."""

from pathlib import Path

import numpy as np

from darter.dynamics import plots
from darter.dynamics.analysis import Analysis
from darter.report import figures
from darter.report.page import Fact, Page


def save_report(analysis: Analysis, title: str, folder: Path) -> None:
    """Writes report.html, and its two main figures as files of their own."""
    network, fit = plots.network(analysis), plots.fit(analysis)
    series, summary = analysis.series, analysis.summary()
    page = Page(title, "A neural ODE, fitted by Bayesian gradient matching")
    errors = {name: about["held_out_error"] for name, about in summary["series"].items()}
    scored = [error for error in errors.values() if error]
    facts = [
        Fact("Series", str(len(series.names)), f"{len(series.times):,} rows"),
        Fact("Rates explained", f"{np.median(analysis.explained()):.0%}", "median, in the fit"),
        Fact("Clear effects", str(analysis.sure().sum()), f"of {analysis.sure().size}, at 90%"),
    ]
    if scored:
        better = sum(error["one_step"] < error["no_change"] for error in scored)
        facts.append(Fact("Beat no change", f"{better} of {len(scored)}", "a step ahead, held out"))
    page.facts(facts)
    for note in analysis.notes:
        page.text(note)
    page.heading("Who affects whom")
    page.figure(
        network,
        "An arrow runs from a driver to what it affects: teal raises its rate, orange lowers it. "
        f"Width is the share of contributions, drawn from {plots.LEAST_SHARE:.0%}. A link of "
        "unsure sign is faint, or left out of a large network.",
    )
    page.table(
        ["Affected", "Driver", "Effect", "90% interval", "Share", "90% interval"],
        (
            [
                affected,
                driver,
                f"{effect:+.3g}",
                "{:+.3g} to {:+.3g}".format(*summary["effect_intervals"][affected][driver]),
                f"{summary['contributions'][affected][driver]:.2f}",
                "{:.2f} to {:.2f}".format(*summary["contribution_intervals"][affected][driver]),
            ]
            for affected, effects in summary["effects"].items()
            for driver, effect in effects.items()
        ),
        folded="Every link" if len(series.names) > 3 else "",
    )
    page.heading("The fit")
    page.figure(
        fit,
        "Left: the samples, the observer's curve and the model's forecasts. Right: the observer's "
        "rate, and what the process makes of it from the states alone. Bands hold 90% of members.",
    )
    page.table(
        ["Series", "Prior: slope", "Curvature", "One step", "No change", "Free run", "Mean so far"],
        (
            [name, *about["prior"].values()]
            + ([f"{e:.3g}" for e in errors[name].values()] if errors[name] else ["–"] * 4)
            for name, about in summary["series"].items()
        ),
        folded="Cross-validated priors, and errors on held-out rows",
    )
    page.heading("Through time")
    page.figure(
        plots.influences(analysis),
        f"Effects and contributions of up to {plots.SHOWN_DRIVERS} of each series' main drivers.",
    )
    page.save(folder / "report.html")
    figures.save(network, folder / "network.png")
    figures.save(fit, folder / "fit.png")
