"""A driver's files: training into them, and opening them to drive."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from darter.brains.connectome.checkpoint import Checkpoint
from darter.brains.connectome.driving import CorePilot, world_for
from darter.brains.connectome.graph import Graph
from darter.brains.connectome.policies import Network, Pilot
from darter.brains.connectome.quantize import quantize
from darter.brains.connectome.recipe import DENSE_POLICIES, Recipe
from darter.errors import InputError, needs_extra
from darter.progress import Progress, silent
from darter.tables import Tables


class Model(NamedTuple):
    start: Callable[[int], Pilot]
    world: str  # the one that it suits
    tables: Tables | None  # None for a float policy


def open_model(path: Path) -> Model:
    """Tables, which run in the core, or a checkpoint, which runs in floats."""
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    if is_archive:
        run = Checkpoint.load(path)
        return Model(partial(run.policy.pilot, run.parameters), run.recipe.world, None)
    tables = Tables.load(path)
    return Model(partial(CorePilot, tables), world_for(tables), tables)


def checkpoint_path(out: Path, recipe: Recipe) -> Path:
    """A dense control has no tables, so its checkpoint is its model."""
    return out if recipe.policy in DENSE_POLICIES else out.with_name(f"{out.name}.checkpoint.npz")


def train_into(
    out: Path,
    recipe: Recipe,
    graph: Graph | None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Checkpoint:
    """Saves a checkpoint after each round, and the tables at the end."""
    with needs_extra("learn"):
        from darter.brains.connectome import training
    saved = checkpoint_path(out, recipe)
    resuming = resume and saved.exists()
    for path in (out, saved):
        if path.exists() and not (resuming or overwrite):
            raise InputError(f"{path} exists: give another --out, or --resume or --overwrite")
    if resuming:
        run = Checkpoint.load(saved)
        training.check_resumable(run, recipe, graph)
    else:
        run = training.begin(recipe, graph)
    out.parent.mkdir(parents=True, exist_ok=True)
    for finished in training.train(run, progress):
        finished.save(saved)
    if isinstance(run.policy, Network):
        quantize(run.policy, run.parameters).save(out)
    return run
