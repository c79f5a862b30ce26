"""From the float network to the core's tables."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from darter.brains.connectome.graph import Graph, Indices, Singles
from darter.brains.connectome.policies import Network, Parameters, bounded
from darter.brains.connectome.table_parts import Records, constant, records, wrap
from darter.errors import InputError
from darter.sim.street import CRUISE, INTERVAL, MAX_STEERING
from darter.tables import Tables

BLOCK = 16384  # neurons whose 16-bit activities fit a first-level cache of 32 KiB

_ONE = constant("ONE")
_ROWS = constant("ROWS")
_MAX_TYPES = 256


def quantize(network: Network, parameters: Parameters) -> Tables:
    graph = network.graph
    weights = graph.shares() * bounded(parameters["gains"])
    shifts = _shifts(graph, weights)
    weights *= np.repeat(_ONE * np.exp2(shifts, dtype=np.float32), np.diff(graph.starts))
    bundles, slices = zip(*_blocks(graph, np.rint(weights).astype(np.int16)), strict=True)
    readout = network.readout * 2.0 ** constant("READOUT_BITS")
    if not abs(readout).max() < 2**31:
        raise InputError("the output neurons respond too faintly to the inputs for 32-bit tables")
    span, points = constant("TANH_RANGE"), constant("TANH_POINTS")
    types, names = _types(graph)
    return wrap(
        {
            "interval_us": INTERVAL * 1e6,
            "max_steering": MAX_STEERING * constant("DRIVE_ONE"),
            "max_speed": CRUISE * constant("DRIVE_ONE"),
            "carries_state": network.carry,
            "controls_speed": readout.shape[1] > 1,
            "tanh": _ONE * np.tanh(np.linspace(-span, span, points)),
        },
        neurons=records(
            "neuron", leak=_ONE * bounded(parameters["leaks"]), shift=shifts, type=types
        ),
        inputs=records("input", neuron=graph.inputs, pixel=network.pixels, sign=network.signs),
        outputs=records(
            "output",
            neuron=graph.outputs,
            **dict(zip(("steering", "speed"), readout.T, strict=False)),
        ),
        bundles=np.concatenate(bundles),
        slices=np.concatenate(slices),
        types=records("type", name=np.char.encode(names, "utf-8")),
    )


def _shifts(graph: Graph, weights: Singles) -> Indices:
    """For each neuron, the most bits that keep its weights within 16 and their sum within 32."""
    degrees = np.diff(graph.starts)
    fed = degrees > 0
    starts = graph.starts[:-1][fed]
    room = np.minimum(
        (_ONE - 1) / np.maximum.reduceat(weights, starts),
        (2 * _ONE - 1 - degrees[fed] / 2) / np.add.reduceat(weights, starts),  # less rounding
    )
    shifts = np.zeros(graph.neurons, np.int32)
    shifts[fed] = np.log2(np.maximum(room / _ONE, 1)).clip(max=constant("MAX_SHIFT"))
    shifts[graph.inputs] = 0
    return shifts


def _blocks(graph: Graph, weights: NDArray[np.int16]) -> Iterator[tuple[Records, Records]]:
    """The bundles and slices of each block of sources."""
    targets = graph.targets
    for first in range(0, graph.neurons, BLOCK):
        edges = np.flatnonzero((graph.sources >= first) & (graph.sources < first + BLOCK))
        degrees = np.bincount(targets[edges], minlength=graph.neurons)
        pairs = (degrees + 1) // 2
        rows = np.argsort(-pairs, kind="stable")[: np.count_nonzero(pairs)]
        lengths = pairs[rows[::_ROWS]]

        rank = np.zeros(graph.neurons, np.int64)
        rank[rows] = np.arange(len(rows))
        bundle, row = np.divmod(rank[targets[edges]], _ROWS)
        pair, half = np.divmod(np.arange(len(edges)) - _offsets(degrees)[targets[edges]], 2)
        places = _offsets(lengths)[bundle] + pair, 2 * row + half
        slices = records("slice", sources=np.zeros((lengths.sum(), 1), np.uint16))
        slices["sources"][places] = graph.sources[edges] - first
        slices["weights"][places] = weights[edges]

        rows = np.pad(rows, (0, -len(rows) % _ROWS)).reshape(-1, _ROWS)
        firsts = np.full(len(rows), first)
        yield records("bundle", targets=rows, first_source=firsts, slices=lengths), slices


def _offsets(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.cumsum(lengths) - lengths


def _types(graph: Graph) -> tuple[Indices, NDArray[np.str_]]:
    """Types by size. Beyond what a byte can number, the rarest become one."""
    order = np.argsort(-np.bincount(graph.cell_types), kind="stable")
    names = graph.type_names[order]
    if len(names) > _MAX_TYPES:
        names = np.append(names[: _MAX_TYPES - 1], "other")
    return np.argsort(order)[graph.cell_types].clip(max=_MAX_TYPES - 1).astype(np.int32), names
