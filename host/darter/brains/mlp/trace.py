"""A tensor that depends on a graph's input, described by the layers that compute it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from darter import layout
from darter.brains.mlp.network import Activation, Floats, Layer
from darter.errors import InputError

MAX_WIDTH = layout.constant("DARTER_MLP_MAX_WIDTH")
MAX_WEIGHTS = 1 << 24


@dataclass(frozen=True)
class Trace:
    """The output of `layers`, times `gain` (a matrix, or a factor a feature), plus `bias`.

    `places` has the tensor's shape and holds sample * features + feature for each element, so an
    operator that only moves elements about is followed by running it on `places`.
    """

    layers: tuple[Layer, ...]
    gain: Floats
    bias: Floats
    places: NDArray[np.int64]

    @classmethod
    def start(cls, shape: tuple[int, ...], features: int) -> Self:
        places = np.arange(np.prod(shape, dtype=int)).reshape(shape)
        return cls((), np.ones(features), np.zeros(features), places)

    @property
    def features(self) -> int:
        return len(self.bias)

    def scaled(self, factor: Any, offset: Any = 0.0) -> Self:
        """This tensor times a constant plus a constant, broadcast as ONNX does."""
        factors, offsets = self._by_feature(factor), self._by_feature(offset)
        rank = max(np.ndim(factor), np.ndim(offset))
        places = np.array(self.places, ndmin=rank)
        return replace(
            self, gain=self.gain * factors, bias=self.bias * factors + offsets, places=places
        )

    def times(self, matrix: Floats) -> Self:
        """This tensor, whose last axis holds a sample, times a matrix."""
        if matrix.ndim > 2:
            raise InputError("its weights have more than two axes")
        order = self._order_along(-1)
        if len(matrix) != self.features:
            raise InputError(f"its weights take {len(matrix)} values, not {self.features}")
        weights = matrix.reshape(self.features, -1)[np.argsort(order)]
        layers, gain, bias = self.layers, self.gain, self.bias
        if gain.ndim == 1:
            gain, bias = gain[:, None] * weights, bias @ weights
        elif len(gain) * weights.shape[1] <= gain.size + weights.size:
            gain, bias = gain @ weights, bias @ weights
        else:  # a bottleneck, which costs less kept as a layer
            layers = (*layers, Layer(gain, bias, "linear"))
            gain, bias = weights, np.zeros(weights.shape[1])
        samples = self.places[..., :1] // self.features
        places = samples * len(bias) + np.arange(len(bias))
        shape = self.places.shape[:-1] + matrix.shape[1:]
        return replace(self, layers=layers, gain=gain, bias=bias, places=places.reshape(shape))

    def activated(self, activation: Activation) -> Self:
        last = self.layers[-1] if self._is_layer_output() else None
        if last and (last.activation, activation) == ("sign", "relu"):
            return replace(self, layers=(*self.layers[:-1], replace(last, activation="step")))
        layers = (*self.layers, Layer(self._matrix(), self.bias, activation))
        ones = np.ones(self.features)
        return replace(self, layers=layers, gain=ones, bias=np.zeros_like(ones))

    def softmax(self, axis: int) -> Self:
        self._order_along(axis)
        return self.activated("softmax")

    def beside(self, other: Self, axis: int) -> Self:
        """Two functions of the same layers, concatenated: scikit-learn's [1 - p, p]."""
        if list(map(id, self.layers)) != list(map(id, other.layers)):
            raise InputError("it joins two branches, and the layers must form one chain")
        total = self.features + other.features
        places = [
            part.places // part.features * total + part.places % part.features + first
            for part, first in ((self, 0), (other, self.features))
        ]
        return replace(
            self,
            gain=np.hstack([self._matrix(), other._matrix()]),
            bias=np.concatenate([self.bias, other.bias]),
            places=np.concatenate(places, axis),
        )

    def equals(self, other: "Trace") -> bool:
        def parts(trace: Trace) -> list[Any]:
            layers = [part for layer in trace.layers for part in vars(layer).values()]
            return [trace.gain, trace.bias, trace.places, *layers]

        same_depth = len(self.layers) == len(other.layers)
        return same_depth and all(map(np.array_equal, parts(self), parts(other)))

    def network(self) -> list[Layer]:
        """The layers that give one sample's elements of this tensor, in its order."""
        *layers, last = (self if self._is_layer_output() else self.activated("linear")).layers
        order = self.places[self.places < self.features]
        layers.append(Layer(last.weights[:, order], last.bias[order], last.activation))
        if any(layer.activation == "softmax" for layer in layers[:-1]):
            raise InputError("Softmax is supported only as the last operation")
        if not all(np.isfinite(v).all() for layer in layers for v in (layer.weights, layer.bias)):
            raise InputError("its weights hold NaN or infinity: did the training diverge?")
        widest = max(max(layer.weights.shape) for layer in layers)
        if widest > MAX_WIDTH:
            raise InputError(f"a layer is {widest:,} wide, and the limit is {MAX_WIDTH:,}")
        check_weights(sum(layer.weights.size for layer in layers))
        return layers

    def _is_layer_output(self) -> bool:
        unchanged = self.gain.ndim == 1 and (self.gain == 1).all() and not self.bias.any()
        return bool(self.layers and unchanged)

    def _matrix(self) -> Floats:
        check_weights(len(self.gain) * self.features)
        return self.gain if self.gain.ndim == 2 else np.diag(self.gain)

    def _by_feature(self, constant: Any) -> Floats:
        shape = np.broadcast_shapes(np.shape(constant), self.places.shape)
        if np.prod(shape) != self.places.size:
            raise InputError(f"it broadcasts shape {self.places.shape} to {shape}")
        values = np.empty(self.places.size)
        values[self.places.ravel()] = np.broadcast_to(constant, shape).ravel()
        rows = values.reshape(-1, self.features)
        if not np.array_equal(rows, np.broadcast_to(rows[0], rows.shape), equal_nan=True):
            raise InputError("its constant differs between the samples of a batch")
        first: Floats = rows[0]
        return first

    def _order_along(self, axis: int) -> NDArray[np.int64]:
        """The order of the features along an axis that must hold one whole sample."""
        lines = np.moveaxis(self.places, axis, -1)
        samples, order = np.divmod(lines.reshape(-1, lines.shape[-1]), self.features)
        whole = lines.shape[-1] == self.features and (samples == samples[:, :1]).all()
        if not whole or (order != order[0]).any():
            raise InputError(
                f"it works along axis {axis} of shape {self.places.shape}, "
                f"which is not one whole sample of {self.features} values: flatten first"
            )
        first: NDArray[np.int64] = order[0]
        return first


def check_weights(count: int) -> None:
    if count > MAX_WEIGHTS:
        raise InputError(f"it needs {count:,} bytes of weights, and the limit is {MAX_WEIGHTS:,}")
