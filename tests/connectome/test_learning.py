import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from darter.brains.connectome.checkpoint import Checkpoint
from darter.brains.connectome.driving import drive
from darter.brains.connectome.recipe import Recipe
from darter.brains.connectome.runs import open_model, train_into
from darter.errors import InputError

jax = pytest.importorskip("jax")
jnp = jax.numpy

from darter.brains.connectome import training  # noqa: E402
from darter.brains.connectome.gradients import network_window  # noqa: E402

QUICK = Recipe(rounds=2, streets=2, updates=5)


def by_the_formula(network, parameters, state, grey):
    """The published equations, with a dense matrix."""
    graph = network.graph
    counts = np.zeros((graph.neurons, graph.neurons), np.float32)
    counts[graph.targets, graph.sources] = graph.counts
    gains = jnp.zeros_like(counts).at[graph.targets, graph.sources].set(parameters["gains"])
    weights = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    weights *= 0.05 + 0.9 * jax.nn.sigmoid(gains)
    leaks = 0.05 + 0.9 * jax.nn.sigmoid(parameters["leaks"])[:, None]
    sums = []
    for pixels in grey:
        drive = np.zeros(state.shape, np.float32)
        drive[graph.inputs] = (network.signs * 2 * (pixels / 255 - 0.5)).T
        state = state * network.carry
        for _ in range(4):
            state = (1 - leaks) * state + leaks * jnp.tanh(weights @ state + drive)
        sums.append(state[graph.outputs].T @ network.readout)
    return jnp.stack(sums), state


@pytest.mark.parametrize("carry", [True, False])
def test_the_kernel_and_its_gradient_match_the_formula(random_driver, carry):
    network, parameters = random_driver(carry=carry)
    rng = np.random.default_rng(0)
    state = rng.uniform(-0.9, 0.9, network.rest().shape).astype(np.float32)
    grey = rng.integers(0, 256, (3, 16, 200), np.uint8)

    def evaluate(window):
        def loss(parameters):
            sums, last = window(parameters, state, grey)
            return jnp.sin(sums + 1).sum(), (sums, last)

        return jax.tree.leaves(jax.jit(jax.grad(loss, has_aux=True))(parameters))

    expected = evaluate(lambda *arguments: by_the_formula(network, *arguments))
    for ours, theirs in zip(evaluate(network_window(network)), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())


def test_a_tiny_graph_learns_to_keep_its_lane(tiny_graph, tmp_path):
    recipe = Recipe(world="empty", rounds=3, streets=12, updates=400)
    untrained = training.begin(recipe, tiny_graph)
    run = train_into(tmp_path / "driver", recipe, tiny_graph)
    before = drive(lambda cars: run.policy.pilot(untrained.parameters, cars), "empty", 10)
    assert before.completed == 0
    assert drive(open_model(tmp_path / "driver").start, "empty", 10).completed >= 9

    assert np.array_equal(run.policy.pixels, untrained.policy.pixels)
    scale = run.policy.readout / untrained.policy.readout
    assert np.ptp(scale) < 1e-5 * scale.mean()


def test_resuming_changes_nothing(tiny_graph, tmp_path):
    train_into(tmp_path / "whole", QUICK, tiny_graph)
    saved = tmp_path / "halves.checkpoint.npz"
    next(training.train(training.begin(QUICK, tiny_graph))).save(saved)
    train_into(tmp_path / "halves", QUICK, tiny_graph, resume=True)
    assert (tmp_path / "halves").read_bytes() == (tmp_path / "whole").read_bytes()

    with pytest.raises(InputError, match="--seed 0, not 1"):
        train_into(tmp_path / "halves", replace(QUICK, seed=1), tiny_graph, resume=True)
    other = replace(tiny_graph, counts=tiny_graph.counts + 1)
    with pytest.raises(InputError, match="another graph"):
        train_into(tmp_path / "halves", QUICK, other, resume=True)


def test_controls_differ_from_the_driver_in_one_thing(tiny_graph):
    driver, rewired, reset = (
        training.begin(Recipe(policy), tiny_graph).policy
        for policy in ("connectome", "rewired", "reset")
    )
    assert np.array_equal(rewired.readout, driver.readout)
    assert np.array_equal(rewired.pixels, driver.pixels)
    assert not np.array_equal(rewired.graph.sources, driver.graph.sources)
    assert reset.graph is driver.graph
    assert (driver.carry, rewired.carry, reset.carry) == (True, True, False)


@pytest.mark.parametrize("policy", ["linear", "mlp"])
def test_dense_controls_learn(darter, tmp_path, policy):
    result = darter(
        *("connectome", "train", "--policy", policy, "--world", "empty", "--out", tmp_path / "m"),
        *("--rounds", 2, "--streets", 8, "--updates", 250),
    )
    assert result["completed"] >= 18


def test_training_from_the_command_line(darter, refusal, tiny_folder, tmp_path):
    out = tmp_path / "driver.tables"
    train = ("connectome", "train", "--out", out, "--rounds", 1, "--streets", 1, "--updates", 2)
    assert "give --graph" in refusal(*train)
    assert "both --nodes and --edges" in refusal(*train, "--nodes", tiny_folder / "nodes.csv")
    result = darter(*train, "--graph", tiny_folder, "--world", "crossers")
    assert "exists" in refusal(*train, "--graph", tiny_folder)
    for model in (out, result["checkpoint"]):
        assert (
            darter("connectome", "drive", "--model", model, "--streets", 1)["world"] == "crossers"
        )


def test_damaged_checkpoints_are_refused(tiny_graph, tmp_path):
    path = tmp_path / "run.npz"
    training.begin(QUICK, tiny_graph).save(path)
    arrays = dict(np.load(path))
    for name, value, message in [
        ("parameters.gains", np.zeros(3, np.float32), "do not fit"),
        ("interface.pixels", arrays["interface.pixels"] + 2048, "do not fit"),
        ("commands.0", np.zeros((5, 2, 2)), "drives do not fit"),
        ("about", '{"version": 2}', "newer darter"),
        ("graph.counts", np.array([print], object), "damaged"),
    ]:
        np.savez(path, **(arrays | {name: value}))
        with pytest.raises(InputError, match=message):
            Checkpoint.load(path)


def test_driving_needs_no_autodiff_library():
    program = "import sys, darter.cli.connectome_command; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
