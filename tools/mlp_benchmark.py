"""Imported networks beside emlearn and emx-onnx-cgen: instructions on an emulated Cortex-M4, and
CPU time on this machine beside onnxruntime.

    pip install emlearn emx-onnx-cgen
    python tools/mlp_benchmark.py

Needs arm-none-eabi-gcc. Each program holds one network and what runs it, and nothing else. Its
error is the largest difference from onnxruntime on fresh inputs, as a share of the outputs' range.
"""

import logging
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from types import SimpleNamespace

import emlearn
import numpy as np
import onnx
import onnxruntime
from emlearn.net import c_generate_net_loadable
from onnxruntime import quantization

from darter.brains import mlp
from darter.brains.mlp.importer import import_model
from darter.brains.mlp.network import Layer
from darter.brains.mlp.onnx_writer import write_onnx
from darter.brains.mlp.packing import output_values
from darter.build.embed import c_array
from darter.hil.emulator.program import Program
from darter.layout import FIRMWARE
from darter.tables import Tables

SHAPES = [[441, 64, 32, 2], [784, 64, 10], [123, 37, 19, 5], [9, 15, 7, 3]]
CORE = FIRMWARE / "core"

DARTER_MAIN = """
#include "tables.h"
%s
extern const darter_brain darter_brain_mlp;
int load(darter_model *model) { return darter_tables_load(model, block, sizeof block); }
void run(const uint8_t *input, void *output, void *state)
{
    darter_brain_mlp.step(block + sizeof(darter_tables_header), state, NULL, input, output, NULL);
}
"""


@dataclass
class Entry:
    """A compiled network, with an entry `run(input, output, *more)`."""

    name: str
    program: Program
    encode: Callable[[np.ndarray], bytes] = lambda sample: sample.astype("<f4").tobytes()
    decode: Callable[[bytes], np.ndarray] = lambda data: np.frombuffer(data, "<f4")
    more: tuple[int, ...] = ()


def compile_c(
    source: Path, *more: Path, flags: list[str], toolchain: str = "gcc", entries: tuple = ("run",)
) -> Program:
    return Program.compile(
        [source, *more], entries=list(entries), cpu="cortex-m4", toolchain=toolchain, flags=flags
    )


def darter_entry(name: str, tables: Tables, folder: Path, *flags: str, **options) -> Entry:
    source = folder / "darter.c"
    source.write_text(DARTER_MAIN % c_array("block", tables.block))
    program = compile_c(
        source,
        *[CORE / "tables.c", CORE / "crc.c", *CORE.glob("brains/mlp/*.c")],
        flags=[f"-I{CORE}", "-DDARTER_BRAINS(X)=X(mlp)", *flags],
        **options,
    )
    return Entry(
        name,
        program,
        lambda sample: mlp.encode(tables, sample[None]).tobytes(),
        lambda data: output_values(tables, np.frombuffer(data, np.uint8)),
        (program.put(bytes(tables.shape.state_bytes)),),
    )


def emlearn_entry(layers: list[Layer], folder: Path) -> Entry:
    activations = [layer.activation.replace("linear", "identity") for layer in layers]
    weights, biases = [layer.weights for layer in layers], [layer.bias for layer in layers]
    source = folder / "emlearn.c"
    source.write_text(
        c_generate_net_loadable(activations, weights, biases, "net")
        + "int run(const float *in, float *out)"
        + f"{{ return eml_net_regress(&net, in, {len(weights[0])}, out, {len(biases[-1])}); }}"
    )
    return Entry("emlearn, float", compile_c(source, flags=[f"-I{emlearn.includedir}"]))


def emx_entry(name: str, model: Path) -> Entry:
    source = model.with_suffix(".c")
    options = "--model-name run --input-dim n=1 --large-temp-threshold 0 --large-weight-threshold 0"
    subprocess.run(
        [sys.executable, "-m", "emx_onnx_cgen", "compile", *options.split(), model, source],
        check=True,
        capture_output=True,
    )
    return Entry(name, compile_c(source, flags=[]))


def emx_integer_entry(model: Path, samples: np.ndarray) -> Entry:
    """Of the forms that onnxruntime's quantizer writes, this costs emx-onnx-cgen least. It is given
    the pixels as bytes, as darter is."""
    feeds = iter({"input": sample[None]} for sample in samples)
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    out = model.with_name("int8.onnx")
    quantization.quantize_static(
        model,
        out,
        reader,
        quantization.QuantFormat.QOperator,
        activation_type=quantization.QuantType.QUInt8,
    )
    quantized = onnx.load(out)
    pixels = quantized.graph.input[0]
    pixels.name = quantized.graph.node.pop(0).output[0]
    pixels.type.tensor_type.elem_type = onnx.TensorProto.UINT8
    onnx.save(quantized, out)
    entry = emx_entry("emx-onnx-cgen, int8", out)
    return replace(entry, encode=lambda sample: np.rint(sample * 255).astype("u1").tobytes())


def entries(layers: list[Layer], model: Path, samples: np.ndarray) -> Iterator[Entry]:
    tables = import_model(model, samples, pixels=(0, 1)).tables
    noise = np.random.default_rng(1).uniform(0, 1e-3, samples.shape)  # no longer pixels
    wide = import_model(model, samples + noise).tables
    yield darter_entry("darter", tables, model.parent)
    yield darter_entry("darter, zig cc", tables, model.parent, toolchain="zig")
    yield darter_entry("darter, with loader", tables, model.parent, entries=("run", "load"))
    yield darter_entry("darter, 16-bit input", wide, model.parent)
    yield darter_entry("darter, portable C", tables, model.parent, "-DDARTER_PORTABLE")
    yield emlearn_entry(layers, model.parent)
    yield emx_entry("emx-onnx-cgen, float", model)
    yield emx_integer_entry(model, samples)


def report(entry: Entry, samples: np.ndarray, expected: np.ndarray) -> None:
    program, size = entry.program, expected[0].nbytes
    out = program.put(bytes(size))
    costs, outputs = [], []
    for sample in samples:
        costs.append(program.call("run", program.put(entry.encode(sample)), out, *entry.more))
        outputs.append(entry.decode(program.read(out, size)))
    error = np.abs(np.array(outputs) - expected).max() / np.ptp(expected)
    instructions, cycles = np.mean([(cost.instructions, cost.cycles) for cost in costs], axis=0)
    print(
        f"  {entry.name:24}{instructions:13,.0f}{cycles:13,.0f}"
        f"{program.flash_bytes:13,}{error:9.2%}"
    )


def report_desktop(session: onnxruntime.InferenceSession, tables: Tables, samples) -> None:
    def microseconds(call: Callable[[], object], count: int) -> float:
        return min(timeit.repeat(call, timer=process_time, number=20, repeat=5)) / 20 / count * 1e6

    for count in 1, len(samples):
        floats, inputs = samples[:count], mlp.encode(tables, samples[:count])
        ours = microseconds(partial(mlp.Predictor(tables).run, inputs), count)
        theirs = microseconds(partial(session.run, None, {"input": floats}), count)
        print(
            f"  desktop, {count} a call: {ours:.2f} µs a sample; onnxruntime, float, {theirs:.2f}"
        )


def main() -> None:
    logging.disable(logging.WARNING)
    rng = np.random.default_rng(0)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for shape in SHAPES:
        activations = ["relu"] * (len(shape) - 2) + ["linear"]
        layers = [
            Layer(rng.normal(0, (2 / n) ** 0.5, (n, m)), rng.normal(0, 0.1, m), activation)
            for (n, m), activation in zip(pairwise(shape), activations, strict=True)
        ]
        samples, fresh = np.split(rng.integers(0, 256, (508, shape[0])).astype("f4") / 255, [500])
        name = "-".join(map(str, shape))
        print(f"{name:26}{'instructions':>13}{'est. cycles':>13}{'flash bytes':>13}{'error':>9}")
        with TemporaryDirectory() as folder:
            model = Path(folder, "network.onnx")
            write_onnx(layers, model)
            session = onnxruntime.InferenceSession(model, options)
            [expected] = session.run(None, {"input": fresh})
            for entry in entries(layers, model, samples):
                report(entry, fresh, expected)
            report_desktop(session, import_model(model, samples).tables, samples)


if __name__ == "__main__":
    main()
