"""The float network: dense layers in a chain."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Activation = Literal["linear", "relu", "step", "sign", "sigmoid", "tanh", "softmax"]


def activate(activation: Activation, values: Floats) -> Floats:
    match activation:
        case "linear":
            return values
        case "relu":
            return np.maximum(values, 0)
        case "step":
            return (values > 0).astype(float)
        case "sign":
            return np.sign(values).astype(float)
        case "sigmoid":
            halves: Floats = np.tanh(values / 2) / 2
            return halves + 0.5
        case "tanh":
            return np.tanh(values)
        case "softmax":
            powers: Floats = np.exp(values - values.max(axis=1, keepdims=True))
            powers /= powers.sum(axis=1, keepdims=True)
            return powers


@dataclass(frozen=True)
class Layer:
    """activation(x @ weights + bias). Only the last layer may have a softmax."""

    weights: Floats
    bias: Floats
    activation: Activation


def widths(layers: list[Layer]) -> list[int]:
    """The number of features, then of each layer's neurons."""
    return [len(layers[0].weights), *(len(layer.bias) for layer in layers)]
