"""From a float network and samples of its input to integer layers, with a scale a neuron."""

from dataclasses import dataclass

import numpy as np

from darter import layout
from darter.brains.mlp.coding import HEADROOM, LIMIT, Coding
from darter.brains.mlp.network import Activation, Floats, Layer, activate
from darter.brains.mlp.rounding import LARGEST_WEIGHT, round_weights

_ONE = 1 << layout.constant("DARTER_MLP_MULTIPLIER_BITS")
_INT32 = 2**31 - 1
_CURVE_SPAN: dict[Activation, float] = {"sigmoid": 24, "tanh": 12, "softmax": 12}
"""The width of the range that a curve covers. Outside it, each is flat to within 2e-5."""
_CLAMPS: dict[Activation, tuple[int, int]] = {
    "linear": (-_INT32, _INT32),
    "relu": (0, _INT32),
    "step": (0, 1),
    "sign": (-1, 1),
    "sigmoid": (-32768, 32767),
    "tanh": (-32768, 32767),
    "softmax": (-_INT32, _INT32),
}


@dataclass(frozen=True)
class IntegerLayer:
    """Whole numbers all: clamp((x @ weights + bias) * multiplier), and then perhaps a curve."""

    weights: Floats
    bias: Floats
    multiplier: Floats
    clamp: tuple[int, int]
    activation: Activation
    curve: Floats | None


@dataclass(frozen=True)
class IntegerNetwork:
    coding: Coding
    layers: list[IntegerLayer]
    output_bits: int


@dataclass(frozen=True)
class _Signal:
    """What enters a layer: value = zero + step * code, where no code exceeds `limit`."""

    samples: Floats
    zero: Floats
    step: Floats
    limit: int


def quantize(layers: list[Layer], coding: Coding, samples: Floats) -> IntegerNetwork:
    """No input, however unlike the samples, can overflow a sum of the result."""
    zero, step = (np.resize(v, coding.features).astype(float) for v in (coding.zero, coding.step))
    signal = _Signal(samples, zero, step, max(map(abs, coding.limits)))
    integers = []
    for layer, following in zip(layers, [*layers[1:], None], strict=True):
        outputs = activate(layer.activation, before := signal.samples @ layer.weights + layer.bias)
        weights, bias = (
            layer.weights * signal.step[:, None],
            layer.bias + signal.zero @ layer.weights,
        )
        finest = _finest_units(weights, bias, signal.limit)
        if layer.activation in _CURVE_SPAN:
            unit = np.full_like(finest, _CURVE_SPAN[layer.activation] / 65536)
            step = np.full_like(finest, 1 / LIMIT)
        elif layer.activation in ("step", "sign"):
            unit, step = finest, np.ones_like(finest)
        else:
            # Coarser than this, and neither a multiplier nor a product can overflow.
            safe = finest * _largest_sums(weights / finest, bias / finest, signal.limit) / _INT32
            safe = 2 * np.maximum(safe, finest * _ONE / _INT32)
            if following:
                seen = np.maximum(np.abs(outputs).max(axis=0), np.ptp(before, axis=0) / 2)
                step = np.maximum(widen(seen, following.weights) * HEADROOM / LIMIT, safe)
            else:
                step = np.full_like(finest, 2 ** np.ceil(np.log2(safe.max())))
            unit = step
        integers.append(_quantize_layer(weights, bias, signal, unit, layer.activation, following))
        signal = _Signal(
            outputs, np.zeros_like(step), step, min(_CLAMPS[layer.activation][1], LIMIT)
        )
    if layers[-1].activation == "softmax":
        return IntegerNetwork(coding, integers, layout.constant("DARTER_MLP_PROBABILITY_BITS"))
    return IntegerNetwork(coding, integers, -round(np.log2(signal.step[0])))


def widen(reach: Floats, weights: Floats) -> Floats:
    """Stretches each input's range as far as it can go without coarsening any neuron's weights.

    That spends activation bits, which are plentiful, on weight bits, and gives room to the inputs
    that hardly moved in the calibration.
    """
    largest = (np.abs(weights) * reach[:, None]).max(axis=0)
    share = np.abs(weights[:, largest > 0]) / largest[largest > 0]
    most = share.max(axis=1, initial=0)
    widened: Floats = np.divide(1, most, out=np.where(reach > 0, reach, 1.0), where=most > 0)
    return widened


def _finest_units(weights: Floats, bias: Floats, limit: int) -> Floats:
    """The least that a count of each neuron's sum can stand for: weights and sum must both fit."""
    # Rounding can at most double a weight's magnitude, and it seldom adds much.
    for_sum = (np.abs(weights).sum(axis=0) * limit + np.abs(bias)) / (2**30 - _ONE)
    finest: Floats = np.maximum(np.abs(weights).max(axis=0) / LARGEST_WEIGHT, for_sum)
    return np.where(finest > 0, finest, finest.max() or 1 / LIMIT)


def _largest_sums(weights: Floats, bias: Floats, limit: int) -> Floats:
    largest: Floats = np.abs(weights).sum(axis=0) * limit + np.abs(bias)
    return np.maximum(largest, 1)


def _quantize_layer(
    weights: Floats,
    bias: Floats,
    signal: _Signal,
    unit: Floats,
    activation: Activation,
    following: Layer | None,
) -> IntegerLayer:
    """Weights are per code of the signal. A count that leaves the multiplier stands for `unit`."""
    # The multiplier is rounded first and the weights are scaled to suit, so it adds no error.
    multiplier = np.ceil(_finest_units(weights, bias, signal.limit) / unit * _ONE)
    scale = multiplier * unit / _ONE
    codes = (signal.samples - signal.zero) / signal.step
    whole = round_weights(weights / scale, codes)
    whole_bias = np.rint(bias / scale + codes.mean(axis=0) @ (weights / scale - whole))
    if _largest_sums(whole, whole_bias, signal.limit).max() > _INT32 - _ONE:
        whole, whole_bias = np.rint(weights / scale), np.rint(bias / scale)
    whole_bias += _ONE / 2 // multiplier  # the core rounds down
    largest = _largest_sums(whole, whole_bias, signal.limit)
    # Only a curve can ask for more: it is then made less steep, and the reported error shows it.
    multiplier = np.minimum(multiplier, np.minimum((_INT32 - 1) * _ONE // largest, _INT32))
    low, high = _CLAMPS[activation]
    if following and activation not in _CURVE_SPAN:
        low, high = max(low, -LIMIT), min(high, LIMIT - 1)
    return IntegerLayer(whole, whole_bias, multiplier, (low, high), activation, _curve(activation))


def _curve(activation: Activation) -> Floats | None:
    if activation not in _CURVE_SPAN:
        return None
    places = np.linspace(-0.5, 0.5, layout.constant("DARTER_MLP_CURVE_POINTS"))
    span = _CURVE_SPAN[activation]
    if activation == "softmax":
        return LIMIT * np.exp((places - 0.5) * span)
    return LIMIT * activate(activation, places * span)
