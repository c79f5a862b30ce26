"""Every kernel gives the desktop's bits, and imported tables work in the other commands."""

import re
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from darter import layout
from darter.brains import mlp
from darter.brains.mlp.onnx_writer import write_onnx
from darter.brains.mlp.packing import Role
from darter.build.boards import board_names
from darter.hil.emulator.program import Program
from mlp.networks import pixel_samples, random_layers, tables_of

CORE = layout.FIRMWARE / "core"

CALLER = """
#include "brain.h"
extern const darter_brain darter_brain_mlp;
void run(const void *tables, void *state, const uint8_t *input, void *output)
{
    darter_brain_mlp.step(tables, state, NULL, input, output, NULL);
}
"""


@cache
def networks():
    """Between them: every entry to the unrolled loop, every remainder and every activation."""
    hidden = ["relu", "tanh", "step", "sigmoid", "sign", "linear"]
    last = ["softmax", "linear", "sigmoid", "relu", "step"]
    found = [
        tables_of(
            random_layers([3 * i + 1, 5 * i + 2, i + 1], [hidden[i % 6], last[i % 5]], seed=i),
            feature_bytes,
        )
        for i in range(12)
        for feature_bytes in (1, 2)
    ]
    steering = random_layers([35, 9, 3], ["relu", "linear"], seed=1)
    return [*found, tables_of(steering, role=Role(200, (7, 5), turn_limit=1))]


@pytest.mark.parametrize(
    ("cpu", "toolchain", "flags"),
    [
        ("cortex-m4", "zig", []),
        ("cortex-m4", "gcc", []),
        ("cortex-m4", "zig", ["-DDARTER_PORTABLE"]),
        ("cortex-m0plus", "zig", []),
        ("cortex-m0plus", "gcc", []),
    ],
)
def test_every_kernel_gives_the_same_bits(cpu, toolchain, flags, tmp_path):
    if toolchain == "gcc" and not shutil.which("arm-none-eabi-gcc"):
        pytest.skip("arm-none-eabi-gcc is not installed")
    (tmp_path / "caller.c").write_text(CALLER)
    sources = [tmp_path / "caller.c", *CORE.glob("brains/mlp/*.c")]
    program = Program.compile(sources, ["run"], cpu, toolchain, [f"-I{CORE}", *flags])
    rng = np.random.default_rng(0)
    for tables in networks():
        shape = tables.shape
        inputs = rng.integers(0, 256, (4, shape.input_bytes), np.uint8)
        inputs[0] = mlp.encode(tables, np.full((1, mlp.packing.coding_of(tables).features), 0.4))
        body, output = program.put(tables.body), program.put(bytes(shape.output_bytes))
        for row, expected in zip(inputs, mlp.Predictor(tables).run(inputs), strict=True):
            dirty_state = program.put(rng.bytes(shape.state_bytes) + b"edge")
            unaligned = program.put(b"\0" + row.tobytes()) + 1
            program.call("run", body, dirty_state, unaligned, output)
            assert program.read(output, shape.output_bytes) == expected.tobytes()
            assert program.read(dirty_state + shape.state_bytes, 4) == b"edge"


@pytest.fixture(scope="module")
def headline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headline")
    write_onnx(random_layers([441, 64, 32, 2], ["relu", "relu", "linear"]), folder / "net.onnx")
    np.save(folder / "x.npy", pixel_samples(50, 21, 21))
    out = folder / "net.tables"
    return out, ["import", folder / "net.onnx", "--calibration", folder / "x.npy", "--out", out]


@pytest.mark.parametrize("board", board_names())
def test_import_runs_on_each_board(darter, headline, board):
    result = darter(*headline[1], "--steers", "--target", f"emu:{board}")
    assert result["mismatches"] == 0
    half_of_cmsis_nn, on_cortex_m0plus = 62_712 // 2, 120_000
    assert (
        20_000
        < result["instructions"]
        <= (on_cortex_m0plus if board == "rp2040" else half_of_cmsis_nn)
    )


def test_the_other_commands_take_imported_tables(darter, headline, tmp_path):
    tables, arguments = headline
    darter(*arguments, "--steers")
    model = "--model", tables, "--set", "camera.width=21", "--set", "camera.height=21"
    built = darter("build", *model, "--board", "stm32f405", "--out", tmp_path / "firmware")
    symbols = Path(built["elf"]).read_bytes()
    assert b"darter_brain_mlp" in symbols
    assert b"darter_brain_dragonfly" not in symbols
    on_board = *model, "--target", "emu:stm32f405"
    fed = darter("hil", *on_board, "--source", "sim", "--frames", 5, "--log", tmp_path / "log")
    assert (fed["frames"], fed["mismatches"]) == (5, 0)
    assert 20_000 < darter("profile", *on_board)["instructions"]["network"] < 32_000
    hunted = darter("hunt", *on_board, "--trials", 1)
    assert (hunted["turn_rate"], hunted["mismatches"]) == (1, 0)


def test_a_network_too_big_for_the_board_is_refused(refusal, tmp_path):
    write_onnx(random_layers([1100, 1000], ["linear"]), tmp_path / "big.onnx")
    np.save(tmp_path / "x.npy", pixel_samples(2, 1100))
    out = tmp_path / "big.tables"
    files = tmp_path / "big.onnx", "--calibration", tmp_path / "x.npy", "--out", out
    message = refusal("import", *files, "--target", "emu:stm32f405")
    assert re.search(r"needs 1,1\d\d,\d{3} bytes", message)
    assert not out.exists()
