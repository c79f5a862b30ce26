"""Flies 1,000 trials on rotorpy's Crazyflie, from pixels, and prints the table of docs/guard.md."""

import time

import click
import numpy as np

from darter import Config, Controller, layout
from darter._core import decode_command
from darter.flight.plant import Plant
from darter.hunt import world_for
from darter.hunt.score import Score


class Blind:
    def reset(self):
        pass

    def step(self, frame, gyro=None, dt=None):
        return decode_command(layout.pack("darter_command", {}))


def leaves_fence(config, trial):
    """Whether the prey was outside the configured fence at any time before the trial ended."""
    guard = config.guard
    places = trial.spheres[: trial.step + 1, 0, :3] - (0, 0, guard.takeoff_m - guard.fence_m[2] / 2)
    return bool(np.any(abs(places) > np.divide(guard.fence_m, 2)))


def row(name, settings, trials, seed, blind=False):
    config = Config.preset("nano-drone").with_settings(settings)
    world, plant, started = world_for(config), Plant(), time.process_time()
    pilot, outcomes, left = Blind() if blind else Controller(config), [], 0
    for index in range(trials):
        trial = world.trial(seed, index)
        outcomes.append(plant.fly(trial, pilot))
        left += config.guard.simulate_fence and leaves_fence(config, trial)
    score, summary = Score.of(outcomes), plant.summary()
    click.echo(
        f"{name}: {trials} trials, {score.success_rate:.1%} succeeded "
        f"({score.interval[0]:.1%} to {score.interval[1]:.1%}), prey left the fence in {left}, "
        f"{summary}, {time.process_time() - started:.0f} s of CPU"
    )


@click.command(help=__doc__)
@click.option("--seed", default=0)
@click.option("--share", default=1.0, help="Of the usual number of trials.")
@click.option("--backgrounds", default="../shared/data/backgrounds", help="Photographs.")
def main(seed, share, backgrounds):
    photographs, fenced = f"scene.background={backgrounds}", "guard.simulate_fence=true"
    for name, settings, trials, *blind in (
        ("Chase, sky", [], 400),
        ("Avoid, sky", ["mode=avoid"], 300),
        ("Chase, 3×3×2 m fence", [fenced, "prey.range_m=[0.8, 2]", "scene.duration_s=4"], 180),
        ("Chase, photographs", [photographs], 60),
        ("Avoid, photographs", ["mode=avoid", photographs], 60),
        ("Avoid, blind", ["mode=avoid"], 30, True),
    ):
        row(name, settings, max(1, round(trials * share)), seed, *blind)


if __name__ == "__main__":
    main()
