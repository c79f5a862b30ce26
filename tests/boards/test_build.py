"""darter build: its files, budgets, refusals and cache."""

import functools
import os
import re
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boards.kit import SMALL, each_board, each_toolchain, firmware_of, needs_gcc, tables_of
from darter import layout
from darter.build import boards, cache, formats, sources
from darter.build.elf import Elf
from darter.build.firmware import build_firmware
from darter.build.image import Image
from darter.build.stack import CallGraph
from darter.build.toolchain import TOOLCHAINS
from darter.errors import InputError, RunError
from darter.hil.emulator.program import Program

WARNINGS = ["-std=c11", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]


@each_board
def test_every_format_holds_the_same_image(darter, tmp_path, board):
    result = darter("build", "--board", board, "--out", tmp_path, *SMALL)
    kinds = {"elf", "bin", "hex"} | ({"uf2"} if board == "rp2040" else set())
    assert {path.suffix[1:] for path in tmp_path.iterdir()} == kinds | {"tables"}
    assert Path(result["tables"]).read_bytes() == tables_of().block
    images = {formats.read_image(Path(result[kind]), boards.load_board(board)) for kind in kinds}
    assert images == {firmware_of(board).image}
    assert Path(result["bin"]).stat().st_size == result["flash_bytes"]


@needs_gcc
@each_board
@each_toolchain
def test_binutils_reads_the_same_bytes_from_elf_and_hex(tmp_path, board, toolchain):
    firmware = firmware_of(board, toolchain=toolchain)
    files = firmware.save(tmp_path)
    for kind, name in (("elf", "elf32-littlearm"), ("hex", "ihex")):
        copy = ["arm-none-eabi-objcopy", "-I", name, "-O", "binary", files[kind], tmp_path / "out"]
        subprocess.run(copy, check=True)
        assert (tmp_path / "out").read_bytes() == firmware.image.data


def test_uf2_blocks_are_as_the_rp2040s_rom_wants_them(tmp_path):
    firmware = firmware_of("rp2040")
    content = firmware.save(tmp_path)["uf2"].read_bytes()
    count = -(-firmware.flash_bytes // 256)
    assert len(content) == 512 * count
    for index in range(count):
        block = content[512 * index : 512 * (index + 1)]
        assert block[:8] + block[-4:] == b"UF2\nWQ]\x9e0o\xb1\n"
        header = (0x2000, 0x10000000 + 256 * index, 256, index, count, 0xE48BFF56)
        assert struct.unpack_from("<6I", block, 8) == header


@pytest.mark.parametrize(("side", "ram_kb"), [(21, 8), (64, 32)])
def test_the_dragonfly_is_within_its_memory_budget(side, ram_kb):
    firmware = firmware_of("stm32f405", side)
    assert firmware.flash_bytes <= 32 * 1024
    assert firmware.ram_bytes <= ram_kb * 1024


def test_only_the_brain_in_use_is_linked():
    names = {symbol.name for symbol in firmware_of("stm32f405").elf.symbols}
    assert {name for name in names if name.startswith("darter_brain_")} == {
        "darter_brain_dragonfly"
    }


@pytest.mark.parametrize("region", ["flash", "ram"])
def test_a_model_too_big_is_refused_with_the_bytes_needed(monkeypatch, region):
    needed = getattr(firmware_of("stm32f405"), f"{region}_bytes")
    fields = boards._descriptions()["stm32f405"]
    monkeypatch.setitem(fields, region, fields[region] | {"bytes": 4096})
    with pytest.raises(InputError, match=f"(?i)needs {needed:,} bytes of {region}.* has 4,096"):
        build_firmware("stm32f405", tables_of())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--board", "stm32f450"], "did you mean 'stm32f405'"),
        (["--board", "nrf52840", "--baud", 2_000_000], "choose from 115200"),
        (["--board", "rp2040", "--set", "body.speed_mps=15"], "guard's limit"),
    ],
)
def test_a_bad_request_is_refused_and_nothing_is_written(refusal, tmp_path, arguments, cause):
    assert cause in refusal("build", "--out", tmp_path / "out", *arguments)
    assert not (tmp_path / "out").exists()


def test_a_missing_compiler_is_named(refusal, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    message = refusal("build", "--board", "rp2040", "--toolchain", "gcc", "--out", tmp_path)
    assert "arm-none-eabi-gcc" in message


def test_a_missing_extra_is_named(tmp_path):
    code = "import sys; sys.modules['elftools'] = None; from darter.cli import main; main()"
    command = [sys.executable, "-c", code, "build", "--board", "rp2040", "--out", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "`firmware` extra" in result.stderr


@given(st.data())
def test_any_damage_to_an_image_is_noticed(data):
    firmware = firmware_of("stm32f405")
    damaged = bytearray(firmware.image.data)
    place = data.draw(st.integers(0, 80) | st.integers(0, len(damaged) - 1))
    damaged[place] ^= 1 << data.draw(st.integers(0, 7))
    for content in (damaged, firmware.image.data[:place]):
        with pytest.raises(InputError):
            Image.checked(firmware.board, firmware.image.origin, bytes(content))


class TestCache:
    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.setenv("DARTER_CACHE", str(tmp_path))
        return tmp_path / "firmware"

    def test_a_result_is_reused_only_for_the_same_ingredients(self):
        assert cache.cached([b"a", b"b"], lambda work: b"first") == b"first"
        assert cache.cached([b"a", b"b"], lambda work: b"second") == b"first"
        assert cache.cached([b"ab"], lambda work: b"third") == b"third"

    def test_builders_that_race_each_get_a_whole_result(self, folder):
        together = Barrier(4)

        def make(work):
            together.wait()
            return bytes(1 << 20)

        with ThreadPoolExecutor(4) as pool:
            results = set(pool.map(lambda _: cache.cached([b"a"], make), range(4)))
        assert results == {bytes(1 << 20)}
        assert len(list(folder.iterdir())) == 1

    def test_a_damaged_entry_is_made_again(self, folder):
        cache.cached([b"a"], lambda work: b"first")
        [entry] = folder.iterdir()
        entry.write_bytes(entry.read_bytes()[:-1])
        assert cache.cached([b"a"], lambda work: b"again") == b"again"

    def test_entries_long_unused_are_removed(self, folder):
        cache.cached([b"a"], lambda work: b"old")
        [old] = folder.iterdir()
        os.utime(old, (0, 0))
        cache.cached([b"b"], lambda work: b"new")
        assert not old.exists()


class TestStackBound:
    TEXT = """
        #define KEEP __attribute__((noinline))
        KEEP int leaf(int i) { volatile char big[3000]; big[i] = 1; return big[0]; }
        KEEP int small(int i) { return i; }
        int (*const choices[])(int) = {small, leaf};
        KEEP int middle(int i) { volatile char some[200]; some[i] = choices[i](i); return some[0]; }
        int run(int i) { return middle(i) + 1; }
        KEEP int spiral(int i) { return i < 2 ? i : spiral(i - 1) * spiral(i - 2) - i; }
    """

    @each_toolchain
    @pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m0plus"])
    def test_it_follows_pointers_and_refuses_recursion(self, tmp_path, toolchain, cpu):
        (tmp_path / "a.c").write_text(self.TEXT)
        program = Program.compile([tmp_path / "a.c"], ["run", "spiral"], cpu, toolchain)
        graph = CallGraph(program.elf)
        bound, chain = graph.deepest("run")
        program.call("run", 1)
        assert chain == ("run", "middle", "leaf")
        assert 3200 < program.peak_stack <= bound < program.peak_stack + 16
        with pytest.raises(RunError, match="spiral is recursive"):
            graph.deepest("spiral")

    @needs_gcc
    @pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m0plus"])
    def test_no_frame_is_smaller_than_gcc_reports(self, tmp_path, cpu):
        gcc = TOOLCHAINS["gcc"]
        flags = [*sources.core_flags("dragonfly"), "-ffreestanding", "-fstack-usage"]
        objects = gcc.compile(sources.core_sources("dragonfly"), cpu, flags, tmp_path)
        link = ["-Wl,-e,darter_node_receive", "-Wl,--unresolved-symbols=ignore-all", "-nostdlib"]
        gcc.link(objects, cpu, link, tmp_path / "core.elf")
        found = {}
        for function in CallGraph(Elf.load(tmp_path / "core.elf")).functions.values():
            found[function.name] = max(function.frame_bytes, found.get(function.name, 0))
        usage = "".join(path.read_text() for path in tmp_path.glob("*.su"))
        reported = [(n, int(size)) for n, size in re.findall(r":(\w+)\t(\d+)", usage) if n in found]
        assert len(reported) > 20
        assert [(name, size) for name, size in reported if found[name] < size] == []


@each_board
@each_toolchain
def test_board_code_compiles_without_warnings(tmp_path, board, toolchain):
    described = boards.load_board(board)
    facts = ["BAUD=1000000", 'BOARD_NAME="b"', "TABLES_BYTES=4", "STATE_BYTES=4"]
    facts += ["INPUT_BYTES=441", "OUTPUT_BYTES=28"]
    flags = [*WARNINGS, "-ffreestanding", f"-I{sources.CORE}", f"-I{boards.FOLDER}"]
    flags += [f"-DDARTER_{fact}" for fact in facts]
    files = sources.board_sources(described)
    objects = TOOLCHAINS[toolchain].compile(files, described.cpu, flags, tmp_path)
    assert all(path.stat().st_size for path in objects)


def is_plain(name):
    """Whether a struct has only fixed-width members, and so may cross to the host."""
    try:
        body = layout._body("struct", name)
        layout.struct(name)
    except (KeyError, ValueError):
        return False
    return "*" not in body and all(map(is_plain, re.findall(r"\b(darter_\w+)\s+\w", body)))


def layout_assertions(headers):
    """C that compiles only if darter.layout agrees with the compiler about these headers."""
    text = "".join(header.read_text() for header in headers)
    names = set(re.findall(r"\w+", text))
    constants = {name for name in names & set(layout.constants()) if not name.endswith("_DSP")}
    facts = [f"{name} == {layout.constant(name)}" for name in sorted(constants)]
    for name in filter(is_plain, re.findall(r"^\} (\w+);", text, re.MULTILINE)):
        record = layout.struct(name)
        facts.append(f"sizeof({name}) == {record.itemsize}")
        for member, (kind, offset) in record.fields.items():
            facts.append(f"offsetof({name}, {member}) == {offset}")
            facts.append(f"sizeof((({name} *)0)->{member}) == {kind.itemsize}")
    includes = "".join(f'#include "{header}"\n' for header in ["stddef.h", *headers])
    return includes + "".join(f'_Static_assert({fact}, "");\n' for fact in facts)


@functools.cache
def layout_sources():
    folders = sorted({header.parent for header in sources.CORE.rglob("*.h")})
    return {folder.name: layout_assertions(sorted(folder.glob("*.h"))) for folder in folders}


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m0plus", "host"])
def test_python_lays_structs_out_as_the_compiler_does(tmp_path, cpu):
    assert "offsetof(darter_identity, board)" in layout_sources()["core"]
    for name, text in layout_sources().items():
        (tmp_path / f"{name}.c").write_text(text)
    files, flags = sorted(tmp_path.iterdir()), ["-std=c11", f"-I{sources.CORE}"]
    if cpu == "host":
        subprocess.run(["cc", *flags, "-fsyntax-only", *files], check=True)
    else:
        TOOLCHAINS["zig"].compile(files, cpu, [*flags, "-ffreestanding"], tmp_path)
