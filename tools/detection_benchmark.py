"""Small-target detection beside xttmp's ESTMD and vSTMD, on the same simulated frames.

Needs `pip install torch` and `pip install --no-deps xttmp`.

The camera stays still or swings by a script, so no detector chooses what it is shown. Each makes
at most one report a frame. One near the prey is a hit, and any other is a false alarm.
"""

import time
from dataclasses import dataclass

import click
import numpy as np
import torch
from xttmp.model import ESTMD, vSTMD

from darter import Config, Controller
from darter.sim import World
from darter.sim.geometry import attitude

FRAMES, SETTLING = 120, 30
TOLERANCE_PX = 3.0  # beyond the prey's own radius: the peers' peaks trail it
SWING_RAD = 0.15
MOTIONS = ("still", "swinging")
BUDGETS = (0.01, 0.05)  # false alarms a frame
SENSITIVITIES = (0.1, 0.14, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0)

# Each parameter's first value is xttmp's default. Two are ours, to help it: `border` hides pixels
# where its zero padding responds, and `gain` scales its input.
SEARCH = {
    ESTMD: {
        ("tau3",): (25, 0.7, 1, 1.5, 2, 3, 6),
        ("tau1", "tau2"): ((3, 9), (0.5, 1.5), (1, 3), (2, 6), (1, 9)),
        ("border",): (0, 1, 3),
        ("n3",): (12, 1, 2, 5),
        ("sigma4", "sigma5"): ((1.5, 3), (0.4, 0.8), (0.6, 1.2), (1, 2)),
        ("sigma2", "sigma3"): ((1.5, 3), (0.4, 0.8), (0.6, 1.2), (1, 2)),
        ("lambda1", "lambda2"): ((3, 9), (1, 3), (3, 3)),
        ("B",): (3, 0.5, 1, 2),
        ("sigma1",): (1, 0.3, 0.6),
    },
    vSTMD: {
        ("g_leak",): (0.35, 0.05, 0.1, 0.2, 0.5, 0.7),
        ("border",): (0, 1, 3),
        ("gain",): (1, 0.3, 3),
        ("alpha",): (0.25, 0.05, 0.1, 0.5, 0.8),
        ("sigma2", "sigma3", "e"): (
            (5, 10, 3),
            (0.4, 0.8, 1),
            (0.7, 1.4, 1),
            (1, 2, 1),
            (1.5, 3, 1),
        ),
        ("B",): (3, 0, 1, 2),
        ("sigma1",): (1, 0.3, 0.6),
    },
}

# What --tune chose on the photographs at 64×64, in the order of SEARCH.
TUNED = {
    ("still", ESTMD): (1, (1, 9), 3, 12, (1, 2), (0.4, 0.8), (1, 3), 0.5, 0.3),
    ("still", vSTMD): (0.1, 3, 0.3, 0.1, (0.4, 0.8, 1), 3, 0.6),
    ("swinging", ESTMD): (1, (2, 6), 3, 12, (1, 2), (0.6, 1.2), (1, 3), 3, 0.3),
    ("swinging", vSTMD): (0.2, 3, 3, 0.5, (0.4, 0.8, 1), 3, 0.3),
}


@dataclass
class Clips:
    """Arrays by clip and frame. `prey` is NaN where there is none ahead."""

    frames: np.ndarray
    gyro: np.ndarray
    prey: np.ndarray
    radius: np.ndarray
    in_view: np.ndarray

    def judge(self, places, reported):
        """Hits, false alarms and frames with prey, for each clip."""
        near = np.linalg.norm(places - self.prey, axis=-1) <= TOLERANCE_PX + self.radius
        counts = [reported & near & self.in_view, reported & ~near, self.in_view]
        return np.array(counts)[..., SETTLING:].sum(axis=2)


def film(config, seed, count, swings):
    """Every fourth clip has no prey."""
    worlds = [World(config.updated({"prey": {"kind": "none"}})), World(config)]
    camera, shots = config.camera, []
    for index in range(count):
        has_prey = index % 4 != 3
        trial = worlds[has_prey].trial(seed, index)
        speeds = swings * np.random.default_rng([seed, index]).uniform(3, 12, 2) * (-1) ** index
        angles = np.zeros(2)
        for step in range(1, FRAMES + 1):
            frame, gyro = trial.sense()
            place, sphere = trial.images()[0], trial.spheres[trial.step, 0]
            inside = has_prey and np.all((place >= 0) & (place <= 2 * np.array(camera.centre_px)))
            radius = camera.focal_px * sphere[3] / np.linalg.norm(sphere[:3])
            shots.append((frame.copy(), gyro, place if has_prey else [np.nan] * 2, radius, inside))
            before, angles = angles, SWING_RAD * np.sin(speeds * step / camera.fps)
            (yaw_rate, pitch_rate), pitch = (angles - before) * camera.fps, angles[1]
            rates = (-yaw_rate * np.sin(pitch), pitch_rate, yaw_rate * np.cos(pitch))
            trial.move(np.zeros(3), attitude(*angles), rates)
    arrays = map(np.array, zip(*shots, strict=True))
    return Clips(*(array.reshape(count, FRAMES, *array.shape[1:]) for array in arrays))


def best_within(points, budget):
    """Of some operating points, the one with most hits whose false alarms are within a budget."""
    allowed = [p for p in points if p[1].mean() <= budget * (FRAMES - SETTLING)]
    return max(allowed, key=lambda p: p[0].sum(), default=points[0] * [[0], [0], [1]])


def hit_rate(point):
    return point[0].sum() / point[2].sum()


def interval(point):
    """95%, by resampling whole clips, since frames of a clip are not independent."""
    picks = np.random.default_rng(0).integers(point.shape[1], size=(1000, point.shape[1]))
    return np.quantile(point[0][picks].sum(1) / point[2][picks].sum(1), [0.025, 0.975])


def our_points(config, clips, with_gyro):
    points = []
    for sensitivity in SENSITIVITIES:
        controller = Controller(config.updated({"brain": {"sensitivity": sensitivity}}))
        places = []
        for frames, gyro in zip(clips.frames, clips.gyro, strict=True):
            controller.reset()
            commands = controller.run(frames, gyro if with_gyro else None)
            places.append([command.prey or (np.nan, np.nan) for command in commands])
        places = np.array(places)
        points.append(clips.judge(places, np.isfinite(places[..., 0])))
    return points


def make_peer(kind, choices):
    """Gives a function from a batch of frames to each one's strongest response, and its index."""
    settings = {}
    for names, values in choices.items():
        settings |= zip(names, np.atleast_1d(values).tolist(), strict=True)
    border, scale = settings.pop("border"), settings.pop("gain", 1) / 255
    model = kind()
    model.set_para(**settings)
    model.setup()

    def peaks(frames):
        response = model(torch.from_numpy(frames[:, None]) * scale)["response"]
        if border:
            response[..., :border] = response[..., -border:] = 0
            response[..., :border, :] = response[..., -border:, :] = 0
        return response.flatten(1).max(dim=1)

    return peaks


def peer_points(peaks, clips):
    # It first sees the opening frame a few times, so that switching on is not taken for motion.
    steps = [0] * SETTLING + list(range(FRAMES))
    found = [peaks(clips.frames[:, step]) for step in steps][SETTLING:]
    strength, index = (torch.stack(part, dim=1).numpy() for part in zip(*found, strict=True))
    places = np.stack(np.divmod(index, clips.frames.shape[-1])[::-1], axis=-1)
    thresholds = np.quantile(strength[:, SETTLING:], np.linspace(0, 1, 400))
    return [clips.judge(places, strength > threshold) for threshold in thresholds]


def tune(kind, search, clips, passes=2):
    """Coordinate ascent on the mean hit rate over the budgets."""
    scores = {}

    def score(choices):
        key = tuple(choices.values())
        if key not in scores:
            points = peer_points(make_peer(kind, choices), clips)
            *rates, unlimited = (hit_rate(best_within(points, b)) for b in (*BUDGETS, 1))
            scores[key] = np.mean(rates) + unlimited / 5  # which guides it while rates are zero
        return scores[key]

    best = {names: values[0] for names, values in search.items()}
    for names, values in list(search.items()) * passes:
        best = max((best | {names: value} for value in values), key=score)
    return best


def microseconds(clips, start_clip):
    """CPU time a frame, fed one at a time. `start_clip` gives a function of a frame and gyro."""
    spent = 0.0
    for frames, gyros in zip(clips.frames[:8], clips.gyro[:8].tolist(), strict=True):
        step, start = start_clip(), time.process_time()
        for frame, gyro in zip(frames, gyros, strict=True):
            step(frame, gyro)
        spent += time.process_time() - start
    return 1e6 * spent / len(clips.frames[:8]) / FRAMES


def measure_ours(config, clips, with_gyro):
    def start_clip():
        step = Controller(config).step
        return step if with_gyro else lambda frame, _: step(frame)

    return our_points(config, clips, with_gyro), microseconds(clips, start_clip)


def measure_peer(kind, choices, clips):
    def start_clip():
        peaks = make_peer(kind, choices)
        return lambda frame, _: peaks(frame[None])

    times = []
    for torch.backends.mkldnn.enabled in (False, True):  # whichever serves it better
        times.append(microseconds(clips, start_clip))
    return peer_points(make_peer(kind, choices), clips), min(times)


@click.command(help=__doc__)
@click.option("--background", default="clutter", show_default=True, help="As for darter hunt.")
@click.option("--side", default=64, show_default=True, help="Pixels across the frame.")
@click.option("--clips", "count", default=60, show_default=True, help="For each camera motion.")
@click.option("--tuning-clips", default=24, show_default=True)
@click.option("--seed", default=9002, show_default=True, help="The peers are tuned on the next.")
@click.option("--peers/--no-peers", default=True, help="Without them it takes seconds.")
@click.option("--tune", "retune", is_flag=True, help="Tune the peers afresh, for another scene.")
@click.option("--motion", "motions", type=click.Choice(MOTIONS), multiple=True, default=MOTIONS)
def main(background, side, count, tuning_clips, seed, peers, retune, motions):
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    changes = {"camera": {"width": side, "height": side}, "scene": {"background": background}}
    config = Config.preset("dragonfly").updated(changes)
    for motion in motions:
        swings = motion == "swinging"
        clips = film(config, seed, count, swings)
        rows = {
            "darter, no gyro": measure_ours(config, clips, False),
            "darter, gyro": measure_ours(config, clips, True),
        }
        for kind in SEARCH if peers else ():
            choices = dict(zip(SEARCH[kind], TUNED[motion, kind], strict=True))
            if retune:
                choices = tune(kind, SEARCH[kind], film(config, seed + 1, tuning_clips, swings))
                click.echo(f"{kind.__name__} tuned to {choices}", err=True)
            rows[kind.__name__] = measure_peer(kind, choices, clips)
        budgets = " and ".join(f"{budget:.0%}" for budget in BUDGETS)
        print(
            f"{motion.capitalize()} camera: hits with false alarms in at most {budgets} of frames"
        )
        for name, (points, cost) in rows.items():
            cells = [
                "{:6.1%} ({:4.0%} to {:4.0%})".format(hit_rate(point), *interval(point))
                for point in (best_within(points, budget) for budget in BUDGETS)
            ]
            print(f"  {name:17}{'   '.join(cells)}{cost:10,.1f} µs of CPU a frame", flush=True)


if __name__ == "__main__":
    main()
