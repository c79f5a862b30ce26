"""Instruction counts, cycle estimates, and the helpers that compiled code leans on."""

import struct
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boards.kit import each_toolchain, firmware_of, flight, needs_gcc, tables_of
from darter.build.image import boot_stage_crc
from darter.errors import InputError, RunError
from darter.hil.emulator import chip_of, program
from darter.hil.emulator.program import Program
from darter.profile.counts import count_steps


def compiled(folder, text, *entries, **options):
    source = folder / "source.c"
    source.write_text(text)
    return Program.compile([source], entries, **options)


def assembled(folder, code, cpu):
    body = "\\n".join([".syntax unified", *code.split(";")])
    text = f'__attribute__((naked)) void run(void) {{ __asm__("{body}"); }}'
    return compiled(folder, text, "run", cpu=cpu)


@pytest.mark.parametrize(
    ("cpu", "code", "instructions", "cycles"),
    [
        # Each includes the cost of the jump into it: 2 cycles on the M4, and 1 on the M0+.
        ("cortex-m4", "1: subs r0, #1; bne 1b; bx lr", 21, 21 + 2 * 10),
        ("cortex-m0plus", "1: subs r0, #1; bne 1b; bx lr", 21, 21 + 10),
        ("cortex-m4", "cmp r0, #0; itt eq; addeq r0, #1; addeq r0, #1; bx lr", 5, 5 + 2),
        ("cortex-m4", "ldr r0, [r1]; ldr r2, [r1, #4]; smlad r0, r0, r2, r0; bx lr", 4, 5 + 2),
        ("cortex-m4", "adds r1, #4; ldr r0, [r1]; str r0, [r1]; bx lr", 4, 1 + 3 + 1 + 1 + 2),
        ("cortex-m4", "push {r4, r5, lr}; udiv r0, r0, r0; pop {r4, r5, pc}", 3, 4 + 7 + 4 + 2),
        ("cortex-m0plus", "ldr r0, [r1]; str r0, [r1, #4]; muls r0, r0; bx lr", 4, 6 + 1),
    ],
)
def test_known_code_costs_what_the_manuals_say(tmp_path, cpu, code, instructions, cycles):
    run = assembled(tmp_path, code, cpu)
    cost = run.call("run", 10, run.put(bytes(8)))
    assert (cost.instructions, cost.cycles) == (instructions, cycles)
    assert run.call("run", 10, run.put(bytes(8))) == cost


@pytest.mark.parametrize("code", ["adds r1, #1; ldr r0, [r1]; bx lr", ".inst.w 0xFB200000; bx lr"])
def test_the_m0plus_refuses_unaligned_loads_and_dsp_instructions(tmp_path, code):
    run = assembled(tmp_path, code, "cortex-m0plus")
    with pytest.raises(RunError, match="a fault in run"):
        run.call("run", 0, run.put(bytes(8)))


def test_a_call_that_never_returns_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(program, "MAX_CYCLES", 10_000)
    with pytest.raises(RunError, match="without returning"):
        assembled(tmp_path, "1: b 1b", "cortex-m4").call("run")


@each_toolchain
@pytest.mark.parametrize("start", ["", " = 100"])
def test_a_program_has_its_data_and_any_number_of_arguments(tmp_path, toolchain, start):
    text = f"""int total{start};
        int add(int a, int b, int c, int d, int e, int f, int g)
        {{ return total += a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g; }}"""
    run = compiled(tmp_path, text, "add", toolchain=toolchain)
    expected = 100 * bool(start) + 84
    assert run.call("add", 1, 2, 3, 4, 5, 6, -1).result == expected
    assert run.read(run.address("total"), 4) == struct.pack("<i", expected)


@needs_gcc
def test_gcc_programs_have_floats_and_a_maths_library(tmp_path):
    text = "#include <math.h>\nint run(int x) { return 1000 * expf(x); }"
    assert compiled(tmp_path, text, "run", toolchain="gcc").call("run", 1).result == 2718


@pytest.mark.parametrize(
    ("side", "preset", "background"),
    [(21, "dragonfly", "sky"), (64, "dragonfly", "clutter"), (64, "dodge", "sky")],
)
def test_the_dsp_and_portable_paths_give_the_same_bits(side, preset, background):
    senses, inputs, expected = flight(side, preset, background)
    tuned, portable = (
        count_steps("stm32f405", tables_of(side, preset), senses, inputs, defines=defines)
        for defines in ([], ["DARTER_PORTABLE"])
    )
    np.testing.assert_array_equal(tuned.outputs, expected)
    np.testing.assert_array_equal(portable.outputs, expected)
    assert tuned.instructions["total"].sum() < portable.instructions["total"].sum()


def test_stages_and_functions_add_up_to_the_step():
    senses, inputs, _ = flight()
    counts = count_steps("rp2040", tables_of(), senses, inputs)
    *stages, total = counts.instructions.values()
    assert np.all((total - sum(stages) > 0) & (total - sum(stages) < 200))
    assert counts.by_function.total() == total.sum()
    assert np.all(counts.cycles["total"] > total)


def test_inputs_of_the_wrong_size_are_refused():
    with pytest.raises(InputError, match="441 bytes"):
        count_steps("stm32f405", tables_of(), None, np.zeros((2, 440), np.uint8))


@cache
def inside(board):
    firmware = firmware_of(board, 64)
    run = Program(firmware.elf, firmware.board.cpu)
    chip_of(firmware.board).attach_arithmetic(run.machine)
    return run


words = st.integers(-(2**31) + 1, 2**31 - 1)


@given(words, words.filter(bool))
def test_the_rp2040_divides_as_c_does(dividend, divisor):
    quotient = abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)
    run = inside("rp2040")
    assert run.call("__aeabi_idiv", dividend, divisor).result == quotient % 2**32
    assert run.call("__aeabi_uidiv", dividend, divisor).result == dividend % 2**32 // (
        divisor % 2**32
    )


@cache
def runtime(cpu):
    from darter.build.boards import FOLDER

    entries = ["memcpy", "memmove", "memset"]
    return Program.compile([FOLDER / "common/runtime.c"], entries, cpu, flags=["-ffreestanding"])


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m0plus"])
@given(to=st.integers(0, 24), source=st.integers(0, 24), count=st.integers(0, 70))
def test_moving_and_filling_memory(cpu, to, source, count):
    run, expected = runtime(cpu), bytearray(range(100))
    base = run.put(bytes(expected))
    expected[to : to + count] = expected[source : source + count]
    assert run.call("memmove", base + to, base + source, count).result == base + to
    assert run.read(base, 100) == expected
    expected[source : source + count] = b"\xf7" * count
    run.call("memset", base + source, 0x1F7, count)
    assert run.read(base, 100) == expected


def test_the_boot_stages_crc_has_the_catalogued_check_value():
    assert boot_stage_crc(b"123456789") == struct.pack("<I", 0x0376E6E7)
