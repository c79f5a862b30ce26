"""The integer network, against the float one and on hostile tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from darter import layout
from darter._core import Core
from darter.brains import decode, mlp
from darter.brains.mlp.coding import Coding
from darter.brains.mlp.network import Layer
from darter.brains.mlp.packing import Role, pack
from darter.brains.mlp.quantize import quantize
from darter.errors import InputError
from darter.tables import Tables
from mlp.networks import forward, pixel_samples, random_layers, tables_of

SMOOTH = ["linear", "relu", "sigmoid", "tanh"]


@given(st.data(), st.lists(st.integers(1, 70), min_size=2, max_size=4), st.sampled_from([1, 2]))
def test_any_shape_follows_the_float_network(data, widths, feature_bytes):
    activations = [data.draw(st.sampled_from(SMOOTH)) for _ in widths[2:]]
    layers = random_layers(widths, [*activations, data.draw(st.sampled_from([*SMOOTH, "softmax"]))])
    samples = pixel_samples(30, widths[0], seed=1)
    expected = forward(layers, samples)
    actual = mlp.Predictor(tables_of(layers, feature_bytes)).predict(samples)
    assert np.abs(actual - expected).max() < 0.02 * max(1, np.abs(expected).max())


@pytest.mark.parametrize("feature_bytes", [1, 2])
@pytest.mark.parametrize("features", [3, 1031, 65535])
def test_the_worst_input_overflows_nothing(features, feature_bytes):
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (features, 1))
    layers = [Layer(np.hstack([signs, -signs]), np.zeros(2), "linear")]
    reach = 0.5 if feature_bytes == 1 else 2  # 16-bit inputs saturate at four times their range
    samples = 0.5 + reach * np.vstack([signs.T, -signs.T])
    actual = mlp.Predictor(tables_of(layers, feature_bytes)).predict(samples)
    assert actual == pytest.approx(forward(layers, samples), rel=0.01)


def test_inputs_and_neurons_saturate():
    tables = tables_of([Layer(np.eye(5), np.zeros(5), "linear")], feature_bytes=2)
    extremes = np.array([[32767, -32768, 0, 32767, -32768]], "<i2").view(np.uint8)
    values = decode(tables, mlp.Predictor(tables).run(extremes))
    outputs = [values[f"output_{i}"][0] for i in range(5)]
    assert outputs == pytest.approx([2.5, -1.5, 0.5, 2.5, -1.5], abs=1e-3)
    assert values["argmax"] == [0]

    layers = [Layer(np.ones((1, 1)), np.zeros(1), name) for name in ("relu", "linear")]
    dim = np.linspace(0, 0.1, 9)[:, None]
    tables = pack(quantize(layers, Coding.pixels(1, 0, 1), dim), Role(200))
    assert mlp.Predictor(tables).predict(np.array([0.2, 1.0])).ravel() == pytest.approx(
        [0.2, 0.4], abs=1e-3
    )


def test_a_confident_softmax():
    layers = [Layer(np.array([[100.0, -100, 99.2]]), np.zeros(3), "softmax")]
    actual = mlp.Predictor(tables_of(layers)).predict([[1.0]])
    assert actual == pytest.approx(forward(layers, np.ones((1, 1))), abs=1e-3)


def test_each_neuron_has_its_own_scale():
    first, second = random_layers([20, 12, 3], ["relu", "linear"])
    sizes = np.logspace(-4, 4, 12)
    layers = [
        Layer(first.weights * sizes, first.bias * sizes, "relu"),
        Layer(second.weights / sizes[:, None], second.bias, "linear"),
    ]
    samples = pixel_samples(50, 20, seed=1)
    assert (
        np.abs(mlp.Predictor(tables_of(layers)).predict(samples) - forward(layers, samples)).max()
        < 0.02
    )


def test_dead_and_constant_neurons():
    weights = np.array([[0, 0, 1e-20, 1, 1], [0, 0, 0, 1, -1.0]])
    layers = [
        Layer(weights, np.array([0, 3, 2, -1000, 0.0]), "relu"),
        Layer(np.ones((5, 1)), np.zeros(1), "linear"),
    ]
    samples = pixel_samples(50, 2, seed=1)
    assert (
        np.abs(mlp.Predictor(tables_of(layers)).predict(samples) - forward(layers, samples)).max()
        < 0.03
    )


def test_sharing_rounding_errors_beats_plain_rounding_on_unseen_samples():
    rng = np.random.default_rng(0)
    mixed = rng.normal(size=(2000, 8)) @ rng.normal(size=(8, 100))
    seen, unseen = np.split(np.clip(np.rint(mixed * 12 + 128), 0, 255), 2)
    [layer] = layers = random_layers([100, 20], ["linear"])
    tables = pack(quantize(layers, Coding.pixels(100, 0, 255), seen), Role(200))
    step = np.abs(layer.weights).max(axis=0) / 127
    plain = (unseen - 128) @ (np.rint(layer.weights / step) * step - layer.weights)
    assert np.std(mlp.Predictor(tables).predict(unseen) - forward(layers, unseen)) < plain.std() / 2


def test_steering_is_limited_and_stops_without_tracking():
    weights = np.array([[10, 0, 0], [0, -1, 0], [0, 0, 1.0]] + [[0, 0, 0]] * 3)
    layers = [Layer(weights, np.array([0, 0, -0.5]), "linear")]
    core = Core(tables_of(layers, role=Role(100, (3, 2), turn_limit=3)).block)
    assert (core.shape.width, core.shape.height, core.shape.interval_us) == (3, 2, 10_000)
    command = core.step(np.array([[255, 51, 255], [0, 0, 0]], np.uint8))
    assert (command.yaw_rate, command.pitch_rate) == pytest.approx((3, -0.2), abs=1e-3)
    assert command.tracking
    assert command.prey == (1, 0.5)
    command = core.step(np.array([[255, 51, 0], [0, 0, 0]], np.uint8))
    assert (command.yaw_rate, command.pitch_rate, command.tracking) == (0, 0, False)


def body_and_fields():
    """Tables with every kind of layer, and a writable view of each of their records."""
    tables = tables_of(random_layers([4, 4, 4, 3], ["relu", "tanh", "softmax"]))
    body, offset, views = bytearray(tables.body), 0, {}
    for name, kind, count in [
        *[("header", "header", 1), ("coding", "coding", 1)],
        *[("relu", "layer", 1), ("", "neuron", 4), ("", "tile", 1)],
        *[("tanh", "layer", 1), ("", "neuron", 4), ("curve", "curve", 1), ("", "tile", 1)],
        *[("softmax", "layer", 1), ("", "neuron", 3), ("powers", "curve", 1), ("", "tile", 1)],
    ]:
        views[name] = np.frombuffer(body, layout.struct(f"darter_mlp_{kind}"), count, offset)
        offset += views[name].nbytes
    assert offset == len(body)
    return body, views


@pytest.mark.parametrize(
    "changes",
    [
        *({"header.layers": count} for count in (0, 2, 4)),
        *({"header.feature_bytes": count} for count in (0, 3)),
        {"header.codings": 60000},
        {"header.interval_us": 0},
        {"header.input_quads": 0},
        {"header.output_quads": 0},
        {"header.width": 4},
        {"header.height": 4},
        {"header.rate_limit": 1},
        {"header.width": 2, "header.height": 2, "header.feature_bytes": 2},
        {"relu.inputs": 0},
        {"relu.inputs": 60000},
        {"relu.outputs": 60000},
        {"relu.finish": 3},
        {"relu.low": -20000},
        {"relu.low": 9, "relu.high": 8},
        {"relu.high": 20000},
        {"tanh.inputs": 3},
        {"tanh.high": 32768},
        {"tanh.finish": 2},
        {"curve.points": 20000},
        {"powers.points": -1},
    ],
    ids=str,
)
def test_unsafe_tables_are_refused(changes):
    body, views = body_and_fields()
    for key, value in changes.items():
        record, field = key.split(".")
        views[record][field] = value
    with pytest.raises(InputError, match="outside the brain's limits"):
        Tables.wrap("mlp", 1, bytes(body))


def test_every_truncation_is_refused():
    body, _ = body_and_fields()
    for size in range(0, len(body), 2):
        with pytest.raises(InputError, match="outside the brain's limits"):
            Tables.wrap("mlp", 1, bytes(body[:size]))


def test_an_exponential_of_zeros_divides_nothing():
    body, views = body_and_fields()
    views["powers"]["points"] = 0
    assert not mlp.Predictor(Tables.wrap("mlp", 1, bytes(body))).predict(np.ones((1, 4))).any()


@pytest.mark.parametrize("samples", [np.ones((2, 5)), np.ones(4), np.full((1, 4), np.nan)])
def test_unusable_samples_are_refused(samples):
    with pytest.raises(InputError, match=r"4 values each|finite"):
        mlp.Predictor(tables_of(random_layers([4, 2], ["linear"]))).predict(samples)
