"""ONNX's own node tests. The first input is the sample, and the others are frozen as weights."""

import re
from importlib import import_module
from math import prod

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.case import node

from darter.brains import mlp
from darter.brains.mlp.importer import import_model
from darter.brains.mlp.operators import COMPUTING, MOVING
from darter.errors import InputError

OPERATORS = {*COMPUTING, *MOVING} - {"Scaler", "Cast"}  # ONNX tests Cast on types that we refuse
MODULES = {
    "BatchNormalization": "batch_normalization",
    "GreaterOrEqual": "greater_or_equal",
    "LessOrEqual": "less_or_equal",
}


def cases():
    np.random.seed(0)
    for operator in sorted(OPERATORS):
        import_module(f"{node.__name__}.{MODULES.get(operator, operator.lower())}")
    return {
        case.name: case
        for case in node._NodeTestCases
        if [n.op_type in OPERATORS for n in case.model.graph.node] == [True]
        and "expanded" not in case.name
    }


CASES = cases()

REFUSED = [
    (r"_u?int\d+", "computes with integers"),
    (r"equal_string", "must be numbers"),
    (r"test_equal", "computes with integers|Equal is supported only"),
    (r"training_mode|_mask", "choose one with --output"),
    (r"training_dropout", "training mode"),
    (r"empty|allowzero", "no calibration samples"),
    (r"concat", "can only join"),
    (r"identity_(sequence|opt)", "not a tensor"),
    (r"matmul_(3d|4d$|bcast|1d_3d)", "more than two axes"),
    (r"gemm_default_matrix_bias", "differs between the samples"),
    (r"gemm_(transposeA|all_attributes|high_rank_transpose)|softmax_axis_[01]", "one whole sample"),
    (r"gemm_linear_(vector|rank)", "onnxruntime cannot run it"),
]


def bound(name, samples, layer):
    """Half a count of each input and of the output, a count of each weight, and a curve's error."""
    weights = np.abs(layer.weights)
    error = (weights.sum(axis=0).max() + 1) * max(np.ptp(samples * 1.0), 1) / 2 / 4096
    if re.search("gemm|matmul", name):  # other operators have one weight a neuron, which is exact
        spread = np.abs(samples - samples.mean(axis=0)).sum(axis=1).max()
        error += spread * weights.max() / 127
    return error + 3e-4


@pytest.mark.parametrize("name", CASES)
def test_node(name, tmp_path):
    (first, *others), (expected, *_) = CASES[name].data_sets[0]
    model = onnx.ModelProto()
    model.CopyFrom(CASES[name].model)
    for value, array in zip(model.graph.input[1:], others, strict=True):
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), value.name))
    path = tmp_path / "node.onnx"
    onnx.save(model, path)
    # These work on each row by itself; for the others, the whole tensor is one sample.
    first = np.asarray(first)
    width = first.shape[-1] if re.search("gemm|matmul|softmax", name) else first.size
    samples = first.reshape(prod(first.shape) // max(width, 1), width)

    for pattern, message in REFUSED:
        if re.search(pattern, name):
            with pytest.raises(InputError, match=message):
                import_model(path, samples)
            return
    imported = import_model(path, samples)
    error = np.abs(
        mlp.Predictor(imported.tables).predict(samples).ravel() - np.ravel(expected)
    ).max()
    assert error <= bound(name, samples, imported.layers[0])
    assert imported.errors.max_error == pytest.approx(error, abs=1e-5)


def test_the_cases_were_found():
    accepted = [name for name in CASES if not any(re.search(p, name) for p, _ in REFUSED)]
    assert len(accepted) > 70
