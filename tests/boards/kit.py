"""What the tests of boards share."""

import struct
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from darter import Config
from darter._core import Core
from darter.build.boards import board_names
from darter.build.firmware import build_firmware
from darter.build.toolchain import available
from darter.controller import tables_for
from darter.hil.client import Client
from darter.hil.emulator import open_image
from darter.hil.sources import open_source
from darter.hil.sources.base import Sample
from darter.hil.targets import Target

SMALL = ("--set", "camera.width=21", "--set", "camera.height=21")

needs_gcc = pytest.mark.skipif(not available()["gcc"], reason="arm-none-eabi-gcc is not installed")
each_board = pytest.mark.parametrize("board", board_names())
each_toolchain = pytest.mark.parametrize("toolchain", ["zig", pytest.param("gcc", marks=needs_gcc)])

UNDEFINED = struct.pack("<H", 0xDE00)  # udf
ENDLESS_LOOP = struct.pack("<H", 0xE7FE)  # b .
ENDLESS_PUSHING = struct.pack("<2H", 0xB4FF, 0xE7FD)  # push {r0-r7}; b back


@cache
def config_of(side=21, preset="dragonfly", background="sky"):
    changes = {"camera": {"width": side, "height": side}, "scene": {"background": background}}
    return Config.preset(preset).updated(changes)


@cache
def tables_of(side=21, preset="dragonfly"):
    return tables_for(config_of(side, preset))


@cache
def firmware_of(board, side=21, toolchain="zig", baud=None):
    return build_firmware(board, tables_of(side), toolchain=toolchain, baud=baud)


@cache
def flight(side=21, preset="dragonfly", background="sky"):
    """Rows of senses, inputs and the desktop's outputs: one trial, then frames of noise."""
    tables = tables_of(side, preset)
    core, senses, inputs = Core(tables.block), [], []
    with open_source("sim", tables, config_of(side, preset, background), seed=77) as source:
        for _, item in zip(range(150), source.items, strict=False):
            if not isinstance(item, Sample):
                break
            senses.append(np.frombuffer(item.sense, np.uint8))
            inputs.append(np.frombuffer(item.data, np.uint8))
            source.steer(core.run_raw(senses[-1][None], inputs[-1][None]).tobytes())
    rng = np.random.default_rng(0)
    senses = np.vstack([senses, rng.integers(0, 256, (10, len(senses[0])), np.uint8)])
    inputs = np.vstack([inputs, rng.integers(0, 256, (10, side * side), np.uint8)])
    return senses, inputs, Core(tables.block).run_raw(senses, inputs)


def replay(target, side=21):
    """The target's replies to `flight`, which are checked against the desktop's."""
    senses, inputs, expected = flight(side)
    replies = [
        target.exchange(x.tobytes(), s.tobytes()) for s, x in zip(senses, inputs, strict=True)
    ]
    assert [reply.output for reply in replies] == [row.tobytes() for row in expected]
    assert expected.any()
    return replies


def boot(firmware, tables=None, image=None, load=False):
    """A target on the emulated board, and its chip."""
    port = open_image(firmware.board, image or firmware.image)
    client = Client(port)
    return Target("emu", client, client.identify(), tables or tables_of(), load), port.chip


def with_step_replaced(firmware, code):
    """The image with other code at the start of the brain's step, and that address."""
    image = firmware.image
    elf = firmware.elf
    shift = elf.address("image_code_start") - elf.address("image_code_source") + image.origin
    brain = elf.address("darter_brain_dragonfly") - shift
    address = struct.unpack_from("<5I", image.data, brain)[-1] - 1
    start = address - shift
    return replace(image, data=image.data[:start] + code + image.data[start + len(code) :]), address
