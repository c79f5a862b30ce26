"""From an ONNX graph to a chain of dense layers."""

from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.reference import ReferenceEvaluator

from darter.brains.mlp.onnx_model import OnnxModel
from darter.brains.mlp.operators import COMPUTING, FOLDED, MEASURING, MOVING, TIES, Call, Tie
from darter.brains.mlp.trace import Trace, check_weights
from darter.errors import InputError

_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_SUPPORTED = "darter imports dense layers with ReLU, sigmoid, tanh or a step, and a final softmax"


def check_operators(model: OnnxModel) -> None:
    """Refuses, all at once and by name, the operators that cannot be imported."""
    known = {*COMPUTING, *MOVING, *MEASURING, *FOLDED}
    names = [
        str(node.op_type) if node.domain in _DOMAINS else f"{node.domain}.{node.op_type}"
        for node in model.proto.graph.node
    ]
    if refused := [name for name in dict.fromkeys(names) if name not in known]:
        hint = "end with Softmax, or with the logits" if refused == ["LogSoftmax"] else _SUPPORTED
        plural = "s" if len(refused) > 1 else ""
        raise InputError(f"unsupported operator{plural} {', '.join(refused)}: {hint}")


def trace_output(model: OnnxModel, batch_shape: tuple[int, ...], features: int) -> Trace:
    """Follows an input of that shape, made of samples of so many features, through the graph."""
    graph = model.proto.graph
    opset = max(o.version for o in model.proto.opset_import if o.domain in _DOMAINS[:2])
    values: dict[str, Any] = dict(model.constants)
    values[model.input.name] = Trace.start(batch_shape, features)
    for node in graph.node:
        try:
            inputs = [values[name] if name else None for name in node.input]
            with np.errstate(all="ignore"):
                values[node.output[0]] = _apply(node, inputs, opset)
        except Exception as error:  # onnx's evaluator raises every kind on a malformed node
            name = node.name or node.output[0]
            cause = str(error).partition("\n")[0]
            raise InputError(f"cannot import {node.op_type} {name!r}: {cause}") from None
    output = values.get(model.output)
    if isinstance(output, Tie):
        raise InputError(TIES)
    if not isinstance(output, Trace):
        raise InputError(f"output {model.output!r} is not computed from the input's values")
    return output


def _apply(node: onnx.NodeProto, inputs: list[Any], opset: int) -> Any:
    if not any(isinstance(value, Trace) for value in inputs):
        return _evaluate(node, inputs, opset)
    attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
    call = Call(inputs, attributes, opset)
    if node.op_type in COMPUTING:
        return COMPUTING[node.op_type](call)
    if node.op_type == "CastLike" and not isinstance(inputs[0], Trace):
        return inputs[0].astype(float)
    if node.op_type in FOLDED:
        raise InputError(f"it is supported only on constants; {_SUPPORTED}")
    _, trace = call.flowing(0)
    result = _evaluate(node, [trace.places, *inputs[1:]], opset)
    return result if node.op_type in MEASURING else replace(trace, places=result)


def _evaluate(node: onnx.NodeProto, inputs: list[Any], opset: int) -> Any:
    feeds = {name: value for name, value in zip(node.input, inputs, strict=True) if name}
    evaluator: Any = ReferenceEvaluator(node, opsets={node.domain: opset})
    result = np.asarray(evaluator.run(None, feeds)[0])
    check_weights(result.size)
    return result
