"""The driver in ONNX: the float network, with the weights that the tables hold.

It takes `frame` (uint8, 32×64) and `state` (float, a neuron each, zeros at the start), and gives
`steering` (rad), `speed` (m/s) and `next_state`.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from darter.brains.connectome.table_parts import Parts, constant
from darter.errors import InputError
from darter.tables import Tables

MAX_EDGES = 90_000_000  # at 20 bytes each, within the 2 GB of an ONNX file


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, values: Any, kind: type = np.float32) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, kind), name))
        return name

    def __call__(self, operator: str, *inputs: str, named: str = "", **attributes: Any) -> str:
        output = named or f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def build(tables: Tables) -> onnx.ModelProto:
    parts, op = Parts.of(tables), _Builder()
    neurons = len(parts.neurons)
    zeros = op.constant(np.zeros(neurons))
    before = "state" if parts.header["carries_state"] else op("Mul", "state", zeros)
    state = _updates(op, parts, before, _drive(op, parts, zeros))
    op("Identity", state, named="next_state")
    _read_out(op, parts, state)

    def value(name: str, *shape: int) -> onnx.ValueInfoProto:
        kind = TensorProto.UINT8 if name == "frame" else TensorProto.FLOAT
        return helper.make_tensor_value_info(name, kind, shape)

    inputs = [value("frame", tables.shape.height, tables.shape.width), value("state", neurons)]
    outputs = [value("steering"), value("speed"), value("next_state", neurons)]
    graph = helper.make_graph(op.nodes, "connectome", inputs, outputs, op.constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _drive(op: _Builder, parts: Parts, zeros: str) -> str:
    inputs = parts.inputs
    grey = op("Cast", op("Reshape", "frame", op.constant([-1], np.int64)), to=TensorProto.FLOAT)
    grey = op("Gather", grey, op.constant(inputs["pixel"], np.int64))
    signed = op("Mul", op("Sub", grey, op.constant(127.5)), op.constant(inputs["sign"] / 127.5))
    fed = op.constant(inputs["neuron"], np.int64)
    return op("ScatterElements", zeros, fed, signed, reduction="add")


def _updates(op: _Builder, parts: Parts, state: str, drive: str) -> str:
    edges = parts.edges()
    if len(edges[0]) > MAX_EDGES:
        raise InputError(f"an ONNX file holds at most {MAX_EDGES:,} edges")
    sources, targets, weights = (op.constant(array, array.dtype.type) for array in edges)
    leaks = op.constant(parts.neurons["leak"] / constant("ONE"))
    for _ in range(constant("UPDATES")):
        signals = op("Mul", op("Gather", state, sources), weights)
        sums = op("ScatterElements", drive, targets, signals, reduction="add")
        state = op("Add", state, op("Mul", leaks, op("Sub", op("Tanh", sums), state)))
    return state


def _read_out(op: _Builder, parts: Parts, state: str) -> None:
    header, one = parts.header, constant("DRIVE_ONE")
    activity = op("Gather", state, op.constant(parts.outputs["neuron"], np.int64))

    def readout(name: str) -> str:
        weights = op.constant(parts.outputs[name] / 2 ** constant("READOUT_BITS"))
        return op("ReduceSum", op("Mul", activity, weights), keepdims=0)

    turn = op("Tanh", readout("steering"))
    op("Mul", turn, op.constant(header["max_steering"] / one), named="steering")
    throttle = op("Sigmoid", readout("speed")) if header["controls_speed"] else op.constant(1)
    op("Mul", throttle, op.constant(header["max_speed"] / one), named="speed")
