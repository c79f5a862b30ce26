"""The STM32F405 image under QEMU, whose model of the chip owes nothing to darter's."""

import shutil
import socket
import subprocess
from collections import defaultdict
from contextlib import contextmanager

import pytest

from boards.kit import (
    ENDLESS_PUSHING,
    UNDEFINED,
    each_toolchain,
    firmware_of,
    flight,
    replay,
    tables_of,
    with_step_replaced,
)
from darter.hil.targets import Rebooted, open_target
from darter.profile.counts import count_steps

pytestmark = pytest.mark.skipif(
    not shutil.which("qemu-system-arm"), reason="qemu-system-arm is not installed"
)


@contextmanager
def under_qemu(image, folder):
    (folder / "image.bin").write_bytes(image.data)
    with socket.create_server(("127.0.0.1", 0)) as server:
        serial = f"socket,id=u,fd={server.fileno()},server=on,wait=on,nodelay=on,mux=on"
        command = ["qemu-system-arm", "-M", "netduinoplus2", "-display", "none", "-monitor", "none"]
        command += [
            "-icount",
            "shift=0",
            "-chardev",
            serial,
            "-echr",
            "256",
            "-serial",
            "chardev:u",
        ]
        with subprocess.Popen(
            [*command, "-kernel", folder / "image.bin"], pass_fds=[server.fileno()]
        ) as qemu:
            try:
                url = f"socket://127.0.0.1:{server.getsockname()[1]}"
                with open_target(url, tables_of()) as target:
                    yield target
            finally:
                qemu.kill()


@each_toolchain
def test_it_gives_the_desktops_bits_and_counts_the_same_instructions(toolchain, tmp_path):
    with under_qemu(firmware_of("stm32f405", toolchain=toolchain).image, tmp_path) as target:
        replies = replay(target)
        assert target.identity.clock_hz == 16_000_000  # QEMU has no PLL

    # Here a tick is an instruction. Reading the timer adds a fixed number for each stage.
    senses, inputs, _ = flight()
    counted = count_steps("stm32f405", tables_of(), senses, inputs, toolchain=toolchain)
    extra = defaultdict(set)
    for reply, instructions in zip(replies, counted.instructions["total"], strict=True):
        extra[sum(map(bool, reply.stage_ticks))].add(int(reply.step_ticks - instructions))
    assert len(set(counted.instructions["total"])) > 50
    for stages, differences in extra.items():
        [difference] = differences
        assert 0 < difference < 40 * (stages + 1)


@pytest.mark.parametrize(
    ("code", "story"),
    [(UNDEFINED, "hard fault at {:#010x}, status 0x10000"), (ENDLESS_PUSHING, "at 0x00000000")],
)
def test_a_fault_is_reported_after_the_restart(tmp_path, code, story):
    image, address = with_step_replaced(firmware_of("stm32f405"), code)
    with (
        under_qemu(image, tmp_path) as target,
        pytest.raises(Rebooted, match=story.format(address)),
    ):
        target.exchange(bytes(21 * 21))
