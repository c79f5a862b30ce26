"""Imitation and then DAgger, a round at a time, for the connectome and for each control."""

import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import islice

import numpy as np

from darter.brains import Bytes
from darter.brains.connectome.checkpoint import Checkpoint
from darter.brains.connectome.experience import Experience, Floats
from darter.brains.connectome.gradients import Learner
from darter.brains.connectome.graph import Graph
from darter.brains.connectome.policies import Dense, Network
from darter.brains.connectome.recipe import DENSE_POLICIES, RATES, Recipe
from darter.errors import InputError, RunError
from darter.progress import Progress, silent
from darter.sim.street import DECISIONS, Fleet

EXPERT_NOISE, LEARNER_NOISE = 0.06, 0.03  # rad, added to the steering while collecting
MAX_EXPERIENCE_BYTES = 8 << 30

_STREETS, _WIRING, _ROUND = 1, 2, 3  # random streams; driving.py's streets have stream 0
_CALIBRATION_DECISIONS = 32


def begin(recipe: Recipe, graph: Graph | None) -> Checkpoint:
    """An untrained policy. The dense controls need no graph."""
    rng = np.random.default_rng([_WIRING, recipe.seed])
    if recipe.policy in DENSE_POLICIES:
        dense = Dense(recipe.policy == "mlp", recipe.readouts)
        return Checkpoint(recipe, 0, dense, dense.untrained(rng))
    if graph is None:
        raise InputError(f"the {recipe.policy} policy needs a graph: give --graph")
    # A stream of its own, so that the controls share the driver's pixel map and readout.
    wiring = graph.rewired(rng.spawn(1)[0]) if recipe.policy == "rewired" else graph
    network = Network.random(wiring, recipe.readouts, recipe.policy != "reset", rng)
    return Checkpoint(recipe, _hash(graph), network, network.untrained())


def check_resumable(run: Checkpoint, recipe: Recipe, graph: Graph | None) -> None:
    for name, value in asdict(run.recipe).items():
        if value != getattr(recipe, name):
            raise InputError(
                f"the checkpoint was started with --{name} {value}, not {getattr(recipe, name)}"
            )
    if graph is not None and run.graph_hash not in (0, _hash(graph)):
        raise InputError("the checkpoint was started on another graph")


def _hash(graph: Graph) -> int:
    crc = 0
    for array in (graph.starts, graph.sources, graph.counts, graph.inputs, graph.outputs):
        crc = zlib.crc32(array.data, crc)
    return crc


def train(run: Checkpoint, progress: Progress = silent) -> Iterator[Checkpoint]:
    """Advances the run, and yields it after each round that was left. A run that is saved and
    resumed ends with the same parameters as one that is not."""
    recipe = run.recipe
    experience = _recall(run, progress)
    learner = None
    total = recipe.rounds * recipe.updates
    for index in range(len(run.history), recipe.rounds):
        started = time.process_time()
        rng = np.random.default_rng([_ROUND, recipe.seed, index])
        fleet = _fleet(recipe, index)
        run.commands.append(experience.record(fleet, _explorer(run, rng)))
        if index == 0 and isinstance(run.policy, Network):
            run.policy = run.policy.calibrated(experience.sample(_CALIBRATION_DECISIONS, rng))
        rate = recipe.rate or RATES[recipe.policy]
        learner = learner or Learner(run.policy, run.parameters, run.moments, rate, total)
        losses: list[float] = []
        for batch in islice(experience.batches(run.policy.rest(), rng), recipe.updates):
            losses.append(learner.update(batch))
            progress("Training", index * recipe.updates + len(losses), total)
        if not np.isfinite(losses).all():
            raise RunError("the loss is no longer finite: start again with a lower --rate")
        run.parameters, run.moments = learner.parameters, learner.moments
        run.history.append(
            {
                "loss": float(np.mean(losses[len(losses) // 2 :])),
                "completed": fleet.outcomes.count("completed"),
                "frames": int(experience.size),
                "cpu_s": time.process_time() - started,
            }
        )
        yield run


def _fleet(recipe: Recipe, index: int) -> Fleet:
    return Fleet(recipe.world, [(_STREETS, recipe.seed, index, i) for i in range(recipe.streets)])


def _explorer(run: Checkpoint, rng: np.random.Generator) -> Callable[[Bytes, Floats], Floats]:
    """The expert drives the first round, and the learner the rest."""
    pilot = run.policy.pilot(run.parameters, run.recipe.streets) if run.history else None

    def decide(frames: Bytes, wanted: Floats) -> Floats:
        commands = pilot(frames) if pilot else wanted.copy()
        commands[:, 0] += rng.normal(0, LEARNER_NOISE if pilot else EXPERT_NOISE, len(frames))
        return commands

    return decide


def _recall(run: Checkpoint, progress: Progress) -> Experience:
    """The frames of the finished rounds, made again from their commands."""
    capacity = run.recipe.rounds * run.recipe.streets * DECISIONS
    if capacity * len(run.policy.pixels) > MAX_EXPERIENCE_BYTES:
        raise InputError(
            f"so many frames would take over {MAX_EXPERIENCE_BYTES >> 30} GiB: "
            "lower --rounds or --streets"
        )
    experience = Experience(run.policy.pixels, capacity)
    for index, commands in enumerate(run.commands):
        progress("Replaying the finished rounds", index, len(run.commands))
        experience.record(_fleet(run.recipe, index), _replayer(commands))
    return experience


def _replayer(commands: Floats) -> Callable[[Bytes, Floats], Floats]:
    """Another processor's rounding may let a drive last longer, and then the expert ends it."""
    remaining = iter(commands)
    return lambda frames, wanted: next(remaining, wanted)
