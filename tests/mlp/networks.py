"""Small networks for the tests."""

import re
from itertools import pairwise

import numpy as np
import onnx
from onnx import numpy_helper, parser

from darter.brains.mlp.coding import Coding
from darter.brains.mlp.network import Layer, activate
from darter.brains.mlp.packing import Role, pack
from darter.brains.mlp.quantize import quantize


def random_layers(widths, activations, seed=0):
    rng = np.random.default_rng(seed)
    return [
        Layer(rng.normal(0, (2 / n) ** 0.5, (n, m)), rng.normal(0, 0.2, m), activation)
        for (n, m), activation in zip(pairwise(widths), activations, strict=True)
    ]


def forward(layers, samples):
    for layer in layers:
        samples = activate(layer.activation, samples @ layer.weights + layer.bias)
    return samples


def pixel_samples(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape) / 255


def tables_of(layers, feature_bytes=1, role=None):
    """Quantized for inputs from 0 to 1."""
    features = len(layers[0].weights)
    half = np.array([0.5])
    coding = (
        Coding.pixels(features, 0, 1) if feature_bytes == 1 else Coding.words(features, half, half)
    )
    return pack(quantize(layers, coding, pixel_samples(64, features)), role or Role(200))


def write_graph(path, text, opset=20, **constants):
    """ONNX's text form, where a name such as w_48_16 is a random constant of that shape."""
    rng = np.random.default_rng(0)
    for name in sorted(set(re.findall(r"\bw(?:_\d+)+[a-z]?\b", text))):
        shape = [int(size) for size in re.findall(r"\d+", name)]
        constants[name] = rng.normal(0, max(shape) ** -0.5, shape)
    opsets = f'["" : {opset}, "ai.onnx.ml" : 1, "custom" : 1]'
    model = parser.parse_model(f"<ir_version: 10, opset_import: {opsets}> graph {text}")
    for name, value in constants.items():
        array = np.array(value)
        array = array.astype(np.float32) if array.dtype == float else array
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.save(model, path)
    return path
