"""An ONNX file, cut down to one input and one output, and what onnxruntime makes of it."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import TensorProto, helper, inliner, numpy_helper

from darter.brains.mlp.network import Floats
from darter.errors import InputError, unknown

MAX_BYTES = 256 << 20
MAX_BATCH_VALUES = 1 << 24

_LABEL_TYPES = (TensorProto.INT32, TensorProto.INT64, TensorProto.STRING)
_OLDEST_OPSET = 7  # the first with NumPy's broadcasting, and the oldest that onnxruntime runs
_NEWEST_OPSET = 21


class OnnxModel:
    def __init__(self, path: Path, output: str | None = None) -> None:
        self.proto, self.constants = _load(path)
        graph = self.proto.graph
        self.output = _choose_output(graph, output)
        needed = _keep_only(graph, self.output) - self.constants.keys()
        inputs = [value for value in graph.input if value.name in needed]
        if len(inputs) != 1:
            names = ", ".join(str(value.name) for value in inputs) or "none"
            raise InputError(
                f"the network must have one input, with its weights stored in it; it has {names}"
            )
        self.input = inputs[0]
        if self.input.type.tensor_type.elem_type not in helper.get_all_tensor_dtypes():
            raise InputError(f"input {self.input.name!r} is not a tensor")
        del graph.input[:]
        graph.input.append(self.input)

    def batch_shape(self, sample_shape: tuple[int, ...]) -> tuple[int, ...]:
        """The input's shape for one sample, or for the batch that it was exported with."""
        features = prod(sample_shape)
        if not self.input.type.tensor_type.HasField("shape"):
            return (1, *sample_shape)
        declared = [max(axis.dim_value, 0) for axis in self.input.type.tensor_type.shape.dim]
        shape = [size or 1 for size in declared]
        free = [axis for axis, size in enumerate(declared) if axis and not size]
        if len(free) > 1 and len(declared) == len(sample_shape) + 1:
            shape[1:] = [
                size or seen for size, seen in zip(declared[1:], sample_shape, strict=True)
            ]
        elif free or declared == [0]:
            shape[free[0] if free else 0] = max(1, features // prod(shape[1:]))
        if features not in [prod(shape[axis:]) for axis in range(max(len(shape), 2))]:
            shown = ", ".join(str(size or "n") for size in declared)
            raise InputError(
                f"its input has shape ({shown}), which does not fit calibration samples of shape "
                f"{sample_shape}; the calibration's first axis counts the samples"
            )
        if prod(shape) > MAX_BATCH_VALUES:
            raise InputError(f"it was exported for batches of {shape[0]:,}: export it for one")
        return tuple(shape)

    def run(self, samples: Floats, batch_shape: tuple[int, ...], owners: NDArray[Any]) -> Floats:
        """onnxruntime's outputs, a row a sample. `owners` gives each output element's sample."""
        count, features = samples.shape
        batch = prod(batch_shape) // features
        dtype = helper.tensor_dtype_to_np_dtype(self.input.type.tensor_type.elem_type)
        feeds = np.resize(samples.astype(dtype), (-(-count // batch), *batch_shape))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            session = onnxruntime.InferenceSession(
                self.proto.SerializeToString(),
                options,
                ["CPUExecutionProvider"],
                enable_fallback=False,
            )
            outputs = [session.run(None, {self.input.name: np.asarray(feed)})[0] for feed in feeds]
        except Exception as error:  # onnxruntime's own have no common base
            cause = str(error).partition("\n")[0]
            raise InputError(f"onnxruntime cannot run it: {cause}") from None
        rows = np.array(outputs, float).reshape(len(feeds), -1)
        return rows[:, np.argsort(owners, axis=None, kind="stable")].reshape(
            -1, rows.shape[1] // batch
        )[:count]


def _load(path: Path) -> tuple[onnx.ModelProto, dict[str, NDArray[Any]]]:
    _check_size(path.stat().st_size)
    try:
        proto = onnx.load_model(path, "protobuf", load_external_data=False)
    except DecodeError:
        proto = onnx.ModelProto()
    opsets = [opset.version for opset in proto.opset_import if opset.domain in ("", "ai.onnx")]
    if not proto.graph.output or not opsets:
        raise InputError("this is not an ONNX model, or it is cut short")
    if max(opsets) < _OLDEST_OPSET:
        raise InputError(f"its opset is {max(opsets)}: export it with {_OLDEST_OPSET} or later")
    _check_size(sum(4 * prod(tensor.dims) for tensor in proto.graph.initializer))
    try:
        onnx.load_external_data_for_model(proto, str(path.parent))
        constants = {t.name: numpy_helper.to_array(t) for t in proto.graph.initializer}
    except (onnx.checker.ValidationError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"its weights cannot be read: {error}") from None
    if proto.functions:
        proto = inliner.inline_local_functions(proto)
    _backdate(proto)
    return proto, constants


def _backdate(proto: onnx.ModelProto) -> None:
    """onnx stamps versions newer than onnxruntime takes. They add only forms that we refuse."""
    proto.ir_version = min(proto.ir_version, 10)
    for opset in proto.opset_import:
        opset.version = min(opset.version, _NEWEST_OPSET)
    for node in proto.graph.node:
        kept = [a for a in node.attribute if a.name != "round_mode"]  # Cast's, for 8-bit floats
        if len(kept) < len(node.attribute):
            del node.attribute[:]
            node.attribute.extend(kept)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it holds {size:,} bytes, and the limit is {MAX_BYTES >> 20} MiB")


def _choose_output(graph: onnx.GraphProto, name: str | None) -> str:
    """A scikit-learn classifier also gives labels, and wraps its probabilities in a ZipMap."""
    outputs = {value.name: value for value in graph.output}
    if name is None:
        names = [n for n, v in outputs.items() if v.type.tensor_type.elem_type not in _LABEL_TYPES]
        if len(names) > 1:
            raise InputError(
                f"it has outputs {', '.join(map(str, names))}: choose one with --output"
            )
        name = (names or list(outputs))[0]
    elif name not in (tensors := {n for node in graph.node for n in node.output}):
        raise unknown("output", name, tensors)
    zipped = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "ZipMap"}
    return str(zipped.get(name, name))


def _keep_only(graph: onnx.GraphProto, output: str) -> set[str]:
    """Drops the nodes that the output does not need, and names the tensors that it does."""
    needed = {output}
    for index in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[index].output):
            del graph.node[index]
        else:
            needed.update(name for name in graph.node[index].input if name)
    del graph.output[:]
    graph.output.append(helper.make_empty_tensor_value_info(output))
    return needed
