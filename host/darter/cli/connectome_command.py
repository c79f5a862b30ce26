from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from darter.brains.connectome import driving, runs
from darter.brains.connectome.recipe import POLICIES, Recipe
from darter.cli.options import FILE, NEW_FILE, Callback, seed_option
from darter.cli.output import emit, json_option, progress_display
from darter.errors import InputError, RunError
from darter.hil.ports import DEFAULT_BAUD
from darter.hil.targets import open_target
from darter.sim.street import WORLDS


def _count(name: str, most: int, meaning: str) -> Callable[[Callback], Callback]:
    default, limits = getattr(Recipe, name), click.IntRange(1, most)
    return click.option(f"--{name}", type=limits, default=default, show_default=True, help=meaning)


@click.group("connectome")
def command() -> None:
    """Train and run the fly-wiring driver."""


@command.command()
@click.option(
    "--graph",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with nodes.* and edges.*, or with the MaleCNS Feather files.",
)
@click.option("--nodes", type=FILE, help="A node table, in place of --graph.")
@click.option("--edges", type=FILE, help="An edge table, in place of --graph.")
@click.option("--inputs", multiple=True, help="A cell type that sees.  [default: sensory]")
@click.option("--outputs", multiple=True, help="A cell type that steers.  [default: DN-VNC]")
@click.option("--out", type=NEW_FILE, default="driver.tables", show_default=True)
@click.option("--policy", type=click.Choice(POLICIES), default=Recipe.policy, show_default=True)
@click.option("--world", type=click.Choice(WORLDS), default=Recipe.world, show_default=True)
@_count("rounds", 1000, "One of imitation, and then DAgger.")
@_count("streets", 1000, "New ones each round.")
@_count("updates", 1_000_000, "Each round.")
@click.option("--rate", type=click.FloatRange(1e-9, 10), help="Adam's.  [default: the policy's]")
@click.option("--resume", is_flag=True, help="Go on from the checkpoint, if there is one.")
@click.option("--overwrite", is_flag=True, help="Replace an earlier model and checkpoint.")
@seed_option
@json_option
def train(
    folder: Path | None,
    nodes: Path | None,
    edges: Path | None,
    inputs: tuple[str, ...],
    outputs: tuple[str, ...],
    out: Path,
    resume: bool,
    overwrite: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train the driver or a control, and drive 20 unseen streets with it."""
    from darter.brains.connectome.loading import find_tables, load_graph

    if bool(nodes) != bool(edges) or (folder and nodes):
        raise InputError("give --graph, or both --nodes and --edges")
    if folder:
        nodes, edges = find_tables(folder)
    recipe = Recipe(**settings)
    with progress_display() as progress:
        graph = load_graph(nodes, edges, inputs, outputs, progress) if nodes and edges else None
        run = runs.train_into(
            out, recipe, graph, resume=resume, overwrite=overwrite, progress=progress
        )
        score = driving.drive(runs.open_model(out).start, recipe.world, 20, progress=progress)
    cpu_s = sum(each["cpu_s"] for each in run.history)
    result = _scored(score) | {
        "model": out,
        "checkpoint": runs.checkpoint_path(out, recipe),
        "recipe": asdict(recipe),
        "rounds": run.history,
        "cpu_s": cpu_s,
    }
    losses = f"loss {run.history[0]['loss']:.3f} to {run.history[-1]['loss']:.3f}"
    emit(as_json, result, f"Wrote {out}: {losses} in {cpu_s:.0f} s of CPU\n{_describe(score)}")


@command.command()
@click.option("--model", type=FILE, required=True, help="Tables, or a checkpoint to run in floats.")
@click.option("--streets", type=click.IntRange(1, 100_000), default=20, show_default=True)
@click.option("--world", type=click.Choice(WORLDS), help="[default: the model's]")
@click.option("--target", default="desktop", show_default=True, help="Or emu:BOARD, or a port.")
@click.option("--baud", type=click.IntRange(min=1), default=DEFAULT_BAUD, show_default=True)
@click.option("--report", type=NEW_FILE, help="An .html page to write.")
@click.option("--show", type=click.IntRange(min=0), default=0, help="The street that it draws.")
@seed_option
@json_option
def drive(
    model: Path,
    streets: int,
    world: str | None,
    target: str,
    baud: int,
    report: Path | None,
    show: int,
    seed: int,
    as_json: bool,
) -> None:
    """Drive streets that training never sees."""
    if show >= streets:
        raise InputError(f"--show takes a street from 0 to {streets - 1}, not {show}")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{report}: a report's name ends in .html")
    driver = runs.open_model(model)
    world = world or driver.world
    mismatches = 0
    with progress_display() as progress, ExitStack() as stack:
        if target == "desktop":
            score = driving.drive(driver.start, world, streets, seed, progress=progress)
        elif driver.tables:
            connection = open_target(target, driver.tables, baud=baud, progress=progress)
            board = driving.BoardPilot(stack.enter_context(connection))
            score = driving.drive(board.start, world, streets, seed, 1, progress)
            mismatches = board.mismatches
        else:
            raise InputError(f"{model} holds a float policy, and only tables run on a board")
    runs_on = f"integer core, on {target}" if driver.tables else "float policy"
    if report:
        from darter.brains.connectome.recording import record
        from darter.report.street_page import street_page

        shown = record(driver.start(1), driving.streets(world, seed, range(show, show + 1)))
        street_page(model.name, runs_on, score, show, shown).save(report)
    result = {"world": world, "target": target, "mismatches": mismatches, "report": report}
    written = f"\nWrote {report}" if report else ""
    emit(as_json, _scored(score) | result, f"{_describe(score)} ({world}; {runs_on}){written}")
    if mismatches:
        raise RunError(f"{target} differed from the desktop on {mismatches:,} frames")


def _scored(score: driving.Score) -> dict[str, Any]:
    totals = {"completed": score.completed, "streets": len(score.outcomes)}
    return totals | {"failures": score.failures} | asdict(score)


def _describe(score: driving.Score) -> str:
    failures = "".join(f", {n} {name.replace('_', ' ')}" for name, n in score.failures.items())
    return f"{score.completed} of {len(score.outcomes)} streets completed{failures}"
