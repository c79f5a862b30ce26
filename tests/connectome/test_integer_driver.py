from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from darter.brains.connectome import onnx_graph
from darter.brains.connectome import quantize as quantizer
from darter.brains.connectome.driving import CorePilot
from darter.brains.connectome.policies import bounded
from darter.brains.connectome.quantize import quantize
from darter.brains.connectome.table_parts import Parts
from darter.errors import InputError
from darter.tables import Tables

VARIANTS = pytest.mark.parametrize(("readouts", "carry"), [(1, True), (2, True), (2, False)])


def commands(pilot, frames):
    return np.array([pilot(frame[None])[0] for frame in frames])


def altered(tables, change):
    parts = Parts.of(tables)
    copies = Parts(np.array(parts.header).copy(), *(array.copy() for array in parts[1:]))
    change(copies)
    return Tables.wrap("connectome", 1, b"".join(part.tobytes() for part in copies))


@pytest.fixture
def tables(random_driver):
    return quantize(*random_driver())


@VARIANTS
def test_the_core_follows_the_float_network(random_driver, frames, readouts, carry):
    network, parameters = random_driver(readouts, carry)
    expected = commands(network.pilot(parameters, 1), frames)
    got = commands(CorePilot(quantize(network, parameters), 1), frames)
    assert expected[:, 0].std() > 0.004
    assert np.all(abs(got - expected) < (2e-4, 1e-3))


@VARIANTS
def test_onnx_follows_the_core(random_driver, frames, readouts, carry):
    tables = quantize(*random_driver(readouts, carry))
    session = onnxruntime.InferenceSession(onnx_graph.build(tables).SerializeToString())
    state = np.zeros(263, np.float32)
    for frame, expected in zip(frames, commands(CorePilot(tables, 1), frames), strict=True):
        *got, state = session.run(None, {"frame": frame, "state": state})
        assert np.all(abs(got - expected) < (2e-4, 1e-3))


def test_tables_hold_every_edge_however_sources_are_blocked(random_driver, frames, monkeypatch):
    network, parameters = random_driver()
    whole = quantize(network, parameters)
    monkeypatch.setattr(quantizer, "BLOCK", 50)
    blocked = quantize(network, parameters)
    assert blocked.hash != whole.hash
    assert np.array_equal(*(commands(CorePilot(t, 1), frames) for t in (whole, blocked)))

    sources, targets, weights = Parts.of(blocked).edges()
    order, graph = np.lexsort((sources, targets)), network.graph
    assert np.array_equal(sources[order], graph.sources)
    expected = graph.shares() * bounded(parameters["gains"])
    np.testing.assert_allclose(weights[order], expected, atol=2**-16)


@pytest.mark.parametrize("grey", [0, 255])
def test_no_sum_wraps_at_full_gain(random_driver, grey):
    network, parameters = random_driver()
    network = replace(network, signs=abs(network.signs), readout=network.readout / 10)
    parameters = {name: np.full_like(values, 30) for name, values in parameters.items()}
    frames = np.full((30, 32, 64), grey, np.uint8)
    got = commands(CorePilot(quantize(network, parameters), 1), frames)
    np.testing.assert_allclose(got, commands(network.pilot(parameters, 1), frames), atol=2e-3)


def test_without_edges_the_camera_cannot_reach_the_wheel(tables, frames):
    cut = altered(tables, lambda parts: parts.slices["weights"].fill(0))
    assert not commands(CorePilot(cut, 1), frames)[:, 0].any()


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [
        ("header", "slices", 1),
        ("header", "max_steering", -1),
        ("header", "max_speed", -1),
        ("header", "interval_us", 0),
        ("neurons", "leak", -1),
        ("neurons", "shift", 13),
        ("neurons", "type", 3),
        ("inputs", "neuron", 263),
        ("inputs", "pixel", 2048),
        ("inputs", "sign", 2),
        ("outputs", "neuron", 263),
        ("bundles", "targets", 263),
        ("bundles", "first_source", 263),
        ("bundles", "slices", 2**31),
        ("bundles", "slices", 0),
        ("slices", "sources", 263),
    ],
)
def test_the_loader_refuses_unsafe_tables(tables, part, field, value):
    def change(parts):
        getattr(parts, part)[field].flat[-1] = value

    with pytest.raises(InputError, match="outside the brain's limits"):
        altered(tables, change)


def test_the_loader_refuses_short_and_empty_tables(tables):
    for body in (tables.body[:8], bytes(Parts.of(tables).header.nbytes)):
        with pytest.raises(InputError, match="outside the brain's limits"):
            Tables.wrap("connectome", 1, body)


def test_a_board_drives_with_the_desktops_bits(darter, tables, tmp_path):
    pytest.importorskip("unicorn")
    tables.save(tmp_path / "driver")
    drive = ("connectome", "drive", "--model", tmp_path / "driver", "--streets", 2)
    emulated = darter(*drive, "--target", "emu:stm32f405")
    assert emulated["mismatches"] == 0
    assert emulated["decisions"] == darter(*drive)["decisions"]


def test_the_report(darter, random_driver, tiny_graph, tmp_path):
    graph = replace(tiny_graph, type_names=np.array(["$\\bad{$", "<b>", "é" * 40]))
    model, report = tmp_path / "<i>.tables", tmp_path / "drive.html"
    quantize(*random_driver(graph=graph)).save(model)
    darter("connectome", "drive", "--model", model, "--streets", 2, "--report", report)
    page = report.read_text("utf-8")
    assert page.count("<img") == 4
    assert "Activity by cell type" in page
    assert "<i>" not in page
