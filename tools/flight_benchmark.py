"""Known rules from simulated moths, and forecasts of real mosquitoes that the fit never saw."""

import time
from pathlib import Path

import click
import numpy as np

from darter.dynamics.flight.fit import fit_flight
from darter.dynamics.flight.scene import track_speeds
from darter.dynamics.flight.simulate import LAMP_RULES, lamp_world, simulate
from darter.sim.tracks import Track, read_tracks


def root_mean_square(values):
    return np.sqrt(np.mean(np.square(values)))


def known_rules(seed):
    """Eight moths and a hornet for a minute, seen with 1 mm of tracking noise."""
    rng = np.random.default_rng(seed)
    tracks = [
        Track(t.times, t.positions + rng.normal(0, 1e-3, t.positions.shape), 0.0, t.name)
        for t in simulate(lamp_world(8), 60, seed)
    ]
    print("species rule    true size  error (root mean square over the cue)")
    for species, curves in fit_flight(tracks, lamp=np.zeros(3)).curves.items():
        for rule, curve in curves.items():
            truth = LAMP_RULES[species].get(rule, np.zeros_like)(curve.cues)
            error = root_mean_square(curve.strength - truth)
            print(f"{species:7} {rule:7} {root_mean_square(truth):9.2f} {error:6.2f}")


def habits(tracks, lamp):
    speeds = np.concatenate([track_speeds(track) for track in tracks])
    distances = np.linalg.norm(np.concatenate([t.positions for t in tracks]) - lamp, axis=1)
    return [np.quantile(values, [0.1, 0.5, 0.9]).round(2) for values in (speeds, distances)]


def mosquitoes(path, seeds):
    tracks = read_tracks(path)
    for seed in seeds:
        start = time.process_time()
        fit = fit_flight(tracks, seed=seed)
        summary = fit.summary()
        errors = ", ".join(f"{name} {100 * e:.1f}" for name, e in summary["error_m"].items())
        print(f"{errors} cm; {summary['held_out']}; {time.process_time() - start:.1f} s of CPU")
    for name, flights in (("recorded", tracks), ("simulated", fit.model.fly(60, seed=0))):
        print(name, "speeds and distances at 10, 50, 90%:", *habits(flights, fit.model.lamp_m))


@click.command()
@click.argument("swarm", type=click.Path(exists=True, path_type=Path))
@click.option("--first-seed", default=100)
@click.option("--splits", default=5)
def main(swarm, first_seed, splits):
    known_rules(first_seed)
    mosquitoes(swarm, range(first_seed, first_seed + splits))


if __name__ == "__main__":
    main()
