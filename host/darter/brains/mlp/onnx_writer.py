"""Dense layers as an ONNX file, for networks trained with a library that has no exporter."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from darter.brains.mlp.network import Layer


def write_onnx(layers: list[Layer], path: str | Path) -> None:
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def constant(value: object) -> str:
        constants.append(numpy_helper.from_array(np.array(value, "f4"), f"c{len(constants)}"))
        return constants[-1].name

    def append(operator: str, *others: str, to: int | None = None) -> None:
        previous = nodes[-1].output[0] if nodes else "input"
        nodes.append(helper.make_node(operator, [previous, *others], [f"t{len(nodes)}"], to=to))

    for layer in layers:
        append("MatMul", constant(layer.weights))
        append("Add", constant(layer.bias))
        if layer.activation == "step":
            append("Greater", constant(0))
            append("Cast", to=TensorProto.FLOAT)
        elif layer.activation != "linear":
            append(layer.activation.capitalize())
    nodes[-1].output[0] = "output"
    first, last = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", size])
        for name, size in (("input", len(layers[0].weights)), ("output", len(layers[-1].bias)))
    )
    graph = helper.make_graph(nodes, "network", [first], [last], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save_model(model, path, "protobuf")
