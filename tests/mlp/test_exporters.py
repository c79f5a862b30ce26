"""Graphs in the forms that PyTorch 2.13, Keras 3.16 and skl2onnx 1.20 export."""

import numpy as np
import onnx
import pytest

from darter.brains.mlp.importer import import_model
from darter.brains.mlp.network import widths
from darter.errors import InputError
from mlp.networks import pixel_samples, write_graph

CONSTANTS = {"flat": [-1, 48], "zero": 0.0, "one": 1.0, "half": 0.5, "three": 3.0}

FORMS = {
    "torch, fixed batch": (
        [48, 16, 8, 5],
        """(float[4,1,6,8] x) => (float[4,5] y) {
        shape = Constant<value = int64[2] {4, 48}>()
        a = Reshape<allowzero = 1>(x, shape)  b = Gemm<transB = 1>(a, w_16_48, w_16)  c = Relu(b)
        d = Gemm<transB = 1>(c, w_8_16, w_8)  e = Tanh(d)  variance = Mul(w_8v, w_8v)
        f = BatchNormalization<epsilon = 0.1>(e, w_8g, w_8b, w_8m, variance)
        g = Gemm<transB = 1>(f, w_5_8, w_5)  y = Softmax<axis = 1>(g) }""",
    ),
    "torch, x.view(x.size(0), -1)": (
        [48, 17, 2, 2],
        """(float[n,1,6,8] x) => (float[n,2] y) {
        s = Shape(x)  first = Constant<value = int64 {0}>()  n = Gather<axis = 0>(s, first)
        axes = Constant<value = int64[1] {0}>()  u = Unsqueeze(n, axes)
        rest = Constant<value = int64[1] {-1}>()  shape = Concat<axis = 0>(u, rest)
        a = Reshape(x, shape)  b = Sub(a, half)  c = Div(b, half)
        d = Gemm<transB = 1>(c, w_17_48, w_17)  e = Sigmoid(d)
        f = MatMul(e, w_17_2)  g = Tanh(f)  y = Mul(g, three) }""",
    ),
    "torch, permuted and squeezed": (
        [48, 9],
        """(float[n,1,6,8] x) => (float[9] y) {
        a = Transpose<perm = [0,1,3,2]>(x)  b = Flatten(a)  c = Dropout(b)
        d = Gemm<transB = 1>(c, w_9_48, w_9)  y = Squeeze(d) }""",
    ),
    "torch, no batch": (
        [48, 4, 1],
        """(float[48] x) => (float[1] y) {
        a = MatMul(x, w_48_4)  b = Add(w_4, a)  c = Relu(b)
        d = MatMul(c, w_4_1)  y = Add(d, w_1) }""",
    ),
    "weights on the left": (
        [48, 5, 3],
        """(float[n,48] x) => (float[n,3] y) {
        a = Gemm<transB = 1, alpha = 2.0>(w_5_48, x, w_5_1)  b = Relu(a)  c = MatMul(w_3_5, b)
        y = Transpose(c) }""",
    ),
    "a bottleneck stays a layer": (
        [48, 2, 30],
        "(float[n,48] x) => (float[n,30] y) { a = MatMul(x, w_48_2)  y = MatMul(a, w_2_30) }",
    ),
    "keras": (
        [48, 16, 3],
        """(float[n,6,8] x) => (float[n,3] y) {
        a = Mul(x, half)  b = Add(a, zero)  c = Reshape(b, flat)  d = MatMul(c, w_48_16)
        e = Add(d, w_16)  f = Relu(e)  g = Mul(f, w_16g)  h = Add(g, w_16b)  i = MatMul(h, w_16_3)
        j = Softmax(i)  y = Identity(j) }""",
    ),
    "sizes left open": (
        [48, 3],
        "(float[n,h,w] x) => (float[n,3] y) { a = Flatten(x)  y = MatMul(a, w_48_3) }",
    ),
    "scikit-learn, two classes": (
        [48, 9, 1, 2],
        """(float[n,48] x) => (int64[n] label, seq(map(int64, float)) y) {
        s = ai.onnx.ml.Scaler<offset = [0.5], scale = [3.0]>(x)  a = Cast<to = 1>(s)
        b = MatMul(a, w_48_9)  c = Add(b, w_1_9)  d = Relu(c)  e = MatMul(d, w_9_1)
        f = Add(e, w_1_1)  p = Sigmoid(f)  q = Sub(one, p)  both = Concat<axis = 1>(q, p)
        best = ArgMax<axis = 1>(both)  y = ai.onnx.ml.ZipMap<classlabels_int64s = [0, 1]>(both)
        classes = Constant<value = int32[2] {0, 1}>()
        chosen = ai.onnx.ml.ArrayFeatureExtractor(classes, best)  label = Cast<to = 7>(chosen) }""",
    ),
    "scikit-learn, linear regressor": (
        [48, 1],
        """(float[n,48] x) => (float[n,1] y) {
        a = Cast<to = 1>(x)  b = MatMul(a, w_48_9)  c = Add(b, w_1_9)  d = MatMul(c, w_9_1)
        e = Add(d, w_1_1)  shape = Constant<value = int64[2] {-1, 1}>()  y = Reshape(e, shape) }""",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_exported_graphs_match_onnxruntime(form, tmp_path):
    expected, text = FORMS[form]
    path = write_graph(tmp_path / "m.onnx", text, **CONSTANTS)
    imported = import_model(path, pixel_samples(99, 6, 8), test=pixel_samples(99, 6, 8, seed=1))
    assert widths(imported.layers) == expected
    assert imported.errors.max_error < 0.015 * imported.errors.output_range


def heaviside(tie):
    return f"a = Less(x, zero) b = Where(a, zero, one) c = Equal(x, zero) y = Where(c, {tie}, b)"


@pytest.mark.parametrize(
    "body",
    [
        *(f"a = {op}(x, zero)  y = Cast<to = 1>(a)" for op in ["Greater", "Less", "LessOrEqual"]),
        "a = GreaterOrEqual(x, zero)  y = Where(a, three, half)",
        "a = Greater(zero, x)  y = Cast<to = 1>(a)",
        "y = Sign(x)",
        "a = Sign(x)  y = Relu(a)",
        *map(heaviside, ["zero", "half", "one"]),
    ],
)
def test_every_spelling_of_a_step_is_right_at_zero_too(body, tmp_path):
    text = f"(float[n,1] x) => (float[n,1] y) {{ {body} }}"
    path = write_graph(tmp_path / "m.onnx", text, **CONSTANTS)
    errors = import_model(path, np.array([-2, -0.01, 0, 0.01, 2])).errors
    assert errors.max_error < 0.01 * errors.output_range


def test_softmax_of_old_opsets_flattens(tmp_path):
    text = "(float[n,2,3] x) => (float[n,2,3] y) { y = Softmax(x) }"
    path = write_graph(tmp_path / "m.onnx", text, opset=11)
    assert import_model(path, pixel_samples(20, 2, 3)).errors.max_error < 1e-3


def test_weights_in_a_second_file(tmp_path):
    path = write_graph(tmp_path / "m.onnx", FORMS["keras"][1], **CONSTANTS)
    samples = pixel_samples(9, 6, 8)
    whole = import_model(path, samples).tables.block
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="m.onnx.data")
    assert import_model(path, samples).tables.block == whole
    (tmp_path / "m.onnx.data").unlink()
    with pytest.raises(InputError, match=r"weights cannot be read.*m\.onnx\.data"):
        import_model(path, samples)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = Gelu(x)  y = LeakyRelu(a)", "unsupported operators Gelu, LeakyRelu"),
        ("y = custom.Relu(x)", "unsupported operator custom.Relu"),
        ("y = LogSoftmax(x)", "LogSoftmax: end with Softmax"),
        ("y = Sqrt(x)", "Sqrt 'y': it is supported only on constants"),
        ("a = Relu(x)  y = Add(a, x)", "Add 'y': it joins two branches"),
        ("a = Relu(x)  y = Concat<axis = 1>(a, x)", "joins two branches"),
        ("a = Softmax(x)  y = MatMul(a, w_4_4)", "Softmax is supported only as the last"),
        ("y = Softmax<axis = 0>(x)", "not one whole sample"),
        ("y = Div(one, x)", "Div 'y': its input 1 must be a constant"),
        ("y = Div(x, zero)", "NaN or infinity"),
        ("y = MatMul(x, w_5_4)", "take 5 values, not 4"),
        ("y = Add(x, w_3_4)", "broadcasts"),
        ("y = Cast<to = 7>(x)", "converts to INT64"),
        ("a = Equal(x, zero)  y = Cast<to = 1>(a)", "Equal is supported only"),
        (heaviside("three"), "Equal is supported only"),
        ("y = Reshape(x, flat)", "cannot import Reshape 'y'"),
        ("y = Add(x, missing)", "cannot import Add"),
    ],
)
def test_refusals_name_their_cause(body, message, tmp_path):
    text = f"(float[n,4] x) => (float[n,4] y) {{ {body} }}"
    with pytest.raises(InputError, match=message):
        import_model(write_graph(tmp_path / "m.onnx", text, **CONSTANTS), pixel_samples(9, 4))


def test_one_of_two_outputs_must_be_chosen(tmp_path):
    text = "(float[n,4] x) => (float[n,3] a, float[n,4] b) { a = MatMul(x, w_4_3)  b = Gelu(x) }"
    path, samples = write_graph(tmp_path / "m.onnx", text), pixel_samples(9, 4)
    with pytest.raises(InputError, match="outputs a, b: choose one"):
        import_model(path, samples)
    assert widths(import_model(path, samples, output="a").layers) == [4, 3]
