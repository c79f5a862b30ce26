"""Flies 1,000 trials on rotorpy's Crazyflie, from pixels, and prints the table of docs/guard.md.

The kinds of trial take turns, so Ctrl-C gives the same table from fewer.
"""

import time
from contextlib import suppress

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


class Row:
    def __init__(self, name, settings, per_round, blind=False):
        self.name, self.per_round = name, per_round
        self.config = Config.preset("nano-drone").with_settings(settings)
        self.world, self.plant = world_for(self.config), Plant()
        self.pilot = Blind() if blind else Controller(self.config)
        self.outcomes, self.left = [], 0

    def fly_round(self, seed):
        for _ in range(self.per_round):
            trial = self.world.trial(seed, len(self.outcomes))
            self.outcomes.append(self.plant.fly(trial, self.pilot))
            self.left += self.config.guard.simulate_fence and leaves_fence(self.config, trial)

    def __str__(self):
        score = Score.of(self.outcomes)
        return (
            f"{self.name}: {score.trials} trials, {score.success_rate:.1%} succeeded "
            f"({score.interval[0]:.1%} to {score.interval[1]:.1%}), prey left the fence in "
            f"{self.left}, {self.plant.summary()}"
        )


@click.command(help=__doc__)
@click.option("--seed", default=0)
@click.option("--rounds", default=20, show_default=True, help="Of 50 trials, and one blind one.")
@click.option("--backgrounds", default="../shared/data/backgrounds", help="Photographs.")
def main(seed, rounds, backgrounds):
    photographs = f"scene.background={backgrounds}"
    fenced = ["guard.simulate_fence=true", "prey.range_m=[0.8, 2]", "scene.duration_s=4"]
    rows = [
        Row("Chase, sky", [], 20),
        Row("Avoid, sky", ["mode=avoid"], 15),
        Row("Chase, 3×3×2 m fence", fenced, 9),
        Row("Chase, photographs", [photographs], 3),
        Row("Avoid, photographs", ["mode=avoid", photographs], 3),
        Row("Avoid, blind", ["mode=avoid"], 1, blind=True),
    ]
    with suppress(KeyboardInterrupt):
        for done in range(rounds):
            for row in rows:
                row.fly_round(seed)
            click.echo(f"round {done + 1}: {time.process_time():.0f} s of CPU", err=True)
    click.echo("\n".join(str(row) for row in rows if row.outcomes))


if __name__ == "__main__":
    main()
