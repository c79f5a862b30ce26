"""What each supported ONNX operator does to the tensor that flows through a network."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from darter.brains.mlp.network import Activation, Floats
from darter.brains.mlp.trace import Trace
from darter.errors import InputError

_FLOAT_TYPES = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)


TIES = "Equal is supported only within a step whose value at zero is 0, 0.5 or 1"


class Tie(Trace):
    """Whether a tensor is zero. No layer computes this: only a Where can use it."""


@dataclass(frozen=True)
class Call:
    """A node with its inputs, each a Trace, a constant array or None."""

    inputs: list[Any]
    attributes: dict[str, Any]
    opset: int

    def flowing(self, *allowed: int) -> tuple[int, Trace]:
        """The one input that depends on the sample, and its position."""
        found = [(i, value) for i, value in enumerate(self.inputs) if isinstance(value, Trace)]
        if any(isinstance(value, Tie) for _, value in found):
            raise InputError(TIES)
        if len(found) > 1:
            raise InputError("it joins two branches, and the layers must form one chain")
        if found[0][0] not in allowed:
            raise InputError(f"its input {found[0][0]} must be a constant")
        return found[0]

    def constant(self, position: int) -> Floats:
        if self.inputs[position].dtype.kind in "iub":
            raise InputError("it computes with integers: export the network in floating point")
        return np.asarray(self.inputs[position], float)


def _transposed(trace: Trace) -> Trace:
    return replace(trace, places=trace.places.mT if trace.places.ndim > 1 else trace.places)


def _matmul(call: Call) -> Trace:
    position, trace = call.flowing(0, 1)
    weights = call.constant(1 - position)
    if call.attributes.get("transB" if position else "transA"):
        trace = _transposed(trace)
    if call.attributes.get("transA" if position else "transB"):
        weights = weights.T
    if position == 0:
        return trace.times(weights)
    product = _transposed(trace).times(weights.T)
    return _transposed(product) if weights.ndim > 1 else product


def _gemm(call: Call) -> Trace:
    has_bias = len(call.inputs) > 2 and call.inputs[2] is not None
    product = _matmul(call)
    bias = call.attributes.get("beta", 1) * call.constant(2) if has_bias else 0
    return product.scaled(call.attributes.get("alpha", 1), bias)


def _arithmetic(
    terms: Callable[[Floats, int], tuple[Any, Any]], *positions: int
) -> Callable[[Call], Trace]:
    """`terms` gives the factor and offset, from the constant and the trace's position."""

    def apply(call: Call) -> Trace:
        position, trace = call.flowing(*positions)
        return trace.scaled(*terms(call.constant(1 - position), position))

    return apply


_subtract = _arithmetic(lambda c, position: (-1, c) if position else (1, -c), 0, 1)


def _comparison(sign: int, *, or_equal: bool) -> Callable[[Call], Trace]:
    def apply(call: Call) -> Trace:
        if or_equal:
            return _subtract(call).scaled(-sign).activated("step").scaled(-1, 1)
        return _subtract(call).scaled(sign).activated("step")

    return apply


def _equal(call: Call) -> Trace:
    difference = _subtract(call)
    return Tie(difference.layers, difference.gain, difference.bias, difference.places)


def _break_tie(tie: Trace, value: Floats, otherwise: Any) -> Trace:
    """torch.heaviside is Where(x == 0, value, Where(x < 0, 0, 1))."""
    x = Trace(tie.layers, tie.gain, tie.bias, tie.places)
    one_at_zero = x.scaled(-1).activated("step").scaled(-1, 1)
    if isinstance(otherwise, Trace) and otherwise.equals(one_at_zero):
        if (value == 0).all():
            return x.activated("step")
        if (value == 0.5).all():
            return x.activated("sign").scaled(0.5, 0.5)
        if (value == 1).all():
            return one_at_zero
    raise InputError(TIES)


def _where(call: Call) -> Trace:
    if isinstance(call.inputs[0], Tie) and not isinstance(call.inputs[1], Trace):
        return _break_tie(*call.inputs)
    _, condition = call.flowing(0)
    chosen, otherwise = (np.asarray(value, float) for value in call.inputs[1:])
    return condition.scaled(chosen - otherwise, otherwise)


def _activation(activation: Activation) -> Callable[[Call], Trace]:
    return lambda call: call.flowing(0)[1].activated(activation)


def _softmax(call: Call) -> Trace:
    _, trace = call.flowing(0)
    if call.opset >= 13:
        return trace.softmax(call.attributes.get("axis", -1))
    shape = trace.places.shape  # older opsets flatten from the axis on
    flat = trace.places.reshape(*shape[: call.attributes.get("axis", 1)], -1)
    return replace(replace(trace, places=flat).softmax(-1), places=trace.places)


def _batch_normalization(call: Call) -> Trace:
    _, trace = call.flowing(0)
    if call.attributes.get("training_mode"):
        raise InputError("it was exported in training mode: call model.eval() first")
    by_channel = (-1,) + (1,) * (trace.places.ndim - 2)
    gain, bias, mean, variance = (call.constant(i).reshape(by_channel) for i in range(1, 5))
    gain = gain / np.sqrt(variance + call.attributes.get("epsilon", 1e-5))
    return trace.scaled(gain, bias - mean * gain)


def _scaler(call: Call) -> Trace:
    gain, offset = (np.array(call.attributes[name]) for name in ("scale", "offset"))
    return call.flowing(0)[1].scaled(gain, -offset * gain)


def _dropout(call: Call) -> Trace:
    _, trace = call.flowing(0)
    if len(call.inputs) > 2 and call.inputs[2]:
        raise InputError("it was exported in training mode: call model.eval() first")
    return trace


def _cast(call: Call) -> Trace:
    if call.attributes["to"] not in _FLOAT_TYPES:
        raise InputError(f"it converts to {TensorProto.DataType.Name(call.attributes['to'])}")
    return call.flowing(0)[1]


def _concat(call: Call) -> Trace:
    if not all(type(value) is Trace for value in call.inputs):
        raise InputError("it can only join functions of the same layer")
    joined: Trace = reduce(lambda a, b: a.beside(b, call.attributes["axis"]), call.inputs)
    return joined


COMPUTING: dict[str, Callable[[Call], Trace]] = {
    "Gemm": _gemm,
    "MatMul": _matmul,
    "Add": _arithmetic(lambda c, _: (1, c), 0, 1),
    "Sub": _subtract,
    "Mul": _arithmetic(lambda c, _: (c, 0), 0, 1),
    "Div": _arithmetic(lambda c, _: (1 / c, 0), 0),
    "BatchNormalization": _batch_normalization,
    "Scaler": _scaler,
    "Relu": _activation("relu"),
    "Sigmoid": _activation("sigmoid"),
    "Tanh": _activation("tanh"),
    "Sign": _activation("sign"),
    "Greater": _comparison(1, or_equal=False),
    "GreaterOrEqual": _comparison(1, or_equal=True),
    "Less": _comparison(-1, or_equal=False),
    "LessOrEqual": _comparison(-1, or_equal=True),
    "Equal": _equal,
    "Where": _where,
    "Softmax": _softmax,
    "Dropout": _dropout,
    "Cast": _cast,
    "Concat": _concat,
}
MOVING = {"Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}
"""These only move elements about."""
MEASURING = {"Shape", "Size"}
FOLDED = {
    "CastLike",
    "Constant",
    "Gather",
    "Max",
    "Neg",
    "Reciprocal",
    "ReduceProd",
    "Slice",
    "Sqrt",
}
"""Accepted on constants only: exporters use them to work out shapes and weights."""
