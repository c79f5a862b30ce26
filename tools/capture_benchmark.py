"""The capture and avoidance rates in docs/results.md, as Markdown tables.

python tools/capture_benchmark.py ../shared/data
"""

import argparse
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from darter import Config, Controller
from darter.hunt.campaign import hunt
from darter.sim import World

SMALL = ("camera.width=21", "camera.height=21")
TURN_RATES = (0.0, 0.3, 1.0, 4.0)  # rad/s
EMPTY_FRAMES = 200


def rows(data: Path) -> dict[str, list[tuple[str, str, tuple[str, ...]]]]:
    """Each table's rows: a label, a preset and settings."""
    photos = f"scene.background={data / 'backgrounds'}"
    mosquitoes = f"prey.file={data / 'tracks' / 'mosquito_swarm.csv'}"
    worlds = [
        (f"`{preset}`, {name}", preset, scene)
        for name, scene in (("sky", ()), ("photographs", (photos,)))
        for preset in ("dragonfly", "nano-drone")
    ]

    def variant(*settings: str) -> list[tuple[str, str, tuple[str, ...]]]:
        return [(label, preset, (*scene, *settings)) for label, preset, scene in worlds]

    return {
        "standard": [
            *worlds,
            ("`equal-speed`", "equal-speed", ()),
            ("`distractors`", "distractors", ()),
        ],
        "no-gyro": variant("gyro.present=false"),
        "small": variant(*SMALL),
        **{
            name: variant(f"brain.controller={name}")
            for name in ("proportional", "pursuit", "paper")
        },
        "prey": [
            ("mosquito tracks", "dragonfly", (mosquitoes,)),
            ("mosquito swarm", "dragonfly", (mosquitoes, "prey.swarm=true")),
            ("thrown balls", "dragonfly", (f"prey.file={data / 'tracks' / 'thrown_balls.tsv'}",)),
            ("bead on a string", "nano-drone", ("prey.kind=bead",)),
            ("`paper` preset and controller", "paper", ("brain.controller=paper",)),
        ],
        "harder": [
            (setting, "dragonfly", (photos, setting))
            for setting in (
                *("prey.grey=250", "camera.flicker=0.2", "camera.exposure_step=0.6"),
                *("camera.dead_pixels=10", "camera.drop_rate=0.2", "camera.fps=30"),
                *("camera.fps=500", "scene.walls_m=4"),
            )
        ],
        "avoid": [
            ("collision course, sky", "dodge", ()),
            ("collision course, photographs", "dodge", (photos,)),
            ("clear by 1 m, sky", "dodge", ("prey.miss_m=1",)),
            ("clear by 1 m, photographs", "dodge", (photos, "prey.miss_m=1")),
            ("`crowd`", "crowd", ()),
        ],
    }


def flown(label: str, preset: str, settings: tuple[str, ...], trials: int, seed: int) -> str:
    config = Config.preset(preset).with_settings(settings)
    result = hunt(config, Controller(config).tables, -(-trials // config.scene.agents), seed)
    low, high = result["interval"]
    success, turned = result["success_rate"], result["turn_rate"]
    return f"| {label} | {success:.1%} | {low:.1%}–{high:.1%} | {turned:.1%} |"


def imagined(background: str, rate: float, trials: int, seed: int) -> str:
    """The share of frames that are `tracking` with no prey, while turning at a steady rate."""
    settings = (f"scene.background={background}", "prey.kind=none", "prey.range_m=4")
    config = Config().with_settings(settings)
    world, controller, frames = World(config), Controller(config), []
    for index in range(trials):
        trial = world.trial(seed, index)
        controller.reset()
        while not trial.done and trial.step < EMPTY_FRAMES:
            frames.append(controller.step(*trial.sense()).tracking)
            trial.advance(rate * np.cos(index), rate * np.sin(index))
    return f"| {Path(background).name}, {rate:g} rad/s | {np.mean(frames):.2%} of {len(frames):,} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", help="which to make; all by default")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=77)
    options = parser.parse_args()
    jobs = {
        name: [delayed(flown)(*row, options.trials, options.seed) for row in table]
        for name, table in rows(options.data).items()
    }
    jobs["no-prey"] = [
        delayed(imagined)(background, rate, options.trials // 5, options.seed)
        for background in ("sky", str(options.data / "backgrounds"))
        for rate in TURN_RATES
    ]
    for name in options.tables or jobs:
        header = "| Tracking |" if name == "no-prey" else "| Success | 95% interval | Turned |"
        print(f"\n| {name} {header}\n|" + "---|" * header.count("|"))
        for line in Parallel(-1, return_as="generator")(jobs[name]):
            print(line, flush=True)


if __name__ == "__main__":
    main()
