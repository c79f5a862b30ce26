"""The images, running on the emulated chips."""

from dataclasses import replace

import pytest

from boards.kit import (
    ENDLESS_LOOP,
    ENDLESS_PUSHING,
    UNDEFINED,
    boot,
    config_of,
    each_board,
    each_toolchain,
    firmware_of,
    flight,
    needs_gcc,
    replay,
    tables_of,
    with_step_replaced,
)
from darter._core import Core
from darter.build import boards
from darter.build.boards import load_board
from darter.build.firmware import build_firmware
from darter.controller import tables_for
from darter.errors import RunError
from darter.hil.client import Client, Silence
from darter.hil.emulator import open_image
from darter.hil.emulator.chips._stm32f4 import Stm32f4
from darter.hil.emulator.chips.rp2040 import R as RP2040
from darter.hil.emulator.port import EmulatedPort
from darter.hil.messages import NO_SENSE
from darter.hil.targets import Rebooted

BLANK = bytes(21 * 21)
MARKERS = {"stm32f405": "PB8", "nrf52840": "P0.03", "rp2040": "GP2"}


@each_board
@pytest.mark.parametrize(
    ("toolchain", "side"), [("zig", 64), pytest.param("gcc", 21, marks=needs_gcc)]
)
def test_gives_the_desktops_bits_within_its_stack(board, toolchain, side):
    firmware = firmware_of(board, side, toolchain)
    target, _ = boot(firmware, tables_of(side))
    replay(target, side)
    identity = target.identify()
    assert (identity.board, identity.clock_hz) == (board, firmware.board.clock_hz)
    assert identity.boot_cause == "power_on"
    assert not any(identity.faults.values())
    assert firmware.stack_bytes / 2 < identity.peak_stack_bytes < firmware.stack_bytes


@each_board
def test_the_marker_and_the_timer_frame_each_step(board):
    target, chip = boot(firmware_of(board))
    edges = []
    chip.on_pin = lambda pin, high: edges.append((pin, high, chip.now))
    replies = replay(target)
    marker = MARKERS.get(board, edges[0][0])
    assert [edge[:2] for edge in edges] == [(marker, True), (marker, False)] * len(replies)
    for reply, rise, fall in zip(replies, edges[::2], edges[1::2], strict=True):
        timed_s = reply.step_ticks / target.identity.tick_hz
        assert timed_s == pytest.approx(fall[2] - rise[2], abs=3e-6)


@each_board
def test_a_whole_request_is_received_during_a_step(board):
    target, chip = boot(firmware_of(board))
    senses, inputs, expected = flight()
    packets = []
    target.client.stream.write = packets.append
    for index in range(2):
        target.client.send("step", senses[index].tobytes() + inputs[index].tobytes())

    def arrive_now(pin, high):
        if high and packets:
            chip.wire.to_chip += packets.pop()
            while chip.wire.to_chip:
                chip.wire.deliver(1.0)

    chip.on_pin = arrive_now
    chip.wire.to_chip += packets.pop(0)
    chip.idle(0.01)
    outputs = [target.reply(answer, 0).output for answer in target.client.poll()]
    assert outputs == [row.tobytes() for row in expected[:2]]


@each_board
def test_it_sleeps_when_idle_and_keeps_its_watchdog_fed(board):
    target, chip = boot(firmware_of(board))
    before = chip.cycles
    chip.idle(6.0)
    assert (chip.cycles - before) / chip.board.clock_hz < 0.01 * 6.0
    target.exchange(BLANK)


@each_board
def test_it_runs_on_across_the_wrap_of_its_timer(board):
    target, chip = boot(firmware_of(board))
    chip.feed_watchdog(1e4)
    chip._asleep_s += 2**32 / target.identity.tick_hz - chip.now - 0.1
    replies = replay(target)
    assert max(reply.step_ticks for reply in replies) < 0.005 * target.identity.tick_hz


@each_board
@each_toolchain
def test_the_host_learns_where_a_fault_happened(board, toolchain):
    firmware = firmware_of(board, toolchain=toolchain)
    image, address = with_step_replaced(firmware, UNDEFINED)
    target, chip = boot(firmware, image=image)
    with pytest.raises(Rebooted, match=f"hard fault at {address:#010x}"):
        target.exchange(BLANK)
    chip.reset()
    assert target.identify().boot_cause == "reset_pin"


@each_board
def test_a_stack_overflow_is_a_fault(board):
    firmware = firmware_of(board)
    target, _ = boot(firmware, image=with_step_replaced(firmware, ENDLESS_PUSHING)[0])
    with pytest.raises(Rebooted, match="hard fault at 0x00000000"):
        target.exchange(BLANK)


@each_board
def test_the_watchdog_ends_a_hang(board):
    firmware = firmware_of(board)
    slow_loop = bytes.fromhex("c046") * 100 + bytes.fromhex("9ae7")  # 100 nops, so fewer blocks
    target, chip = boot(firmware, image=with_step_replaced(firmware, slow_loop + ENDLESS_LOOP)[0])
    with pytest.raises(Rebooted, match="watchdog"):
        target.exchange(BLANK)
    assert chip.now == pytest.approx(4, abs=0.1)


@each_board
def test_tables_sent_over_the_link_last_until_a_reset(board):
    other = tables_for(config_of(32))
    target, chip = boot(firmware_of(board), other, load=True)
    frame = flight(32)[1][0].reshape(32, 32)
    assert bytes(target.step(frame)) == bytes(Core(other.block).step(frame))
    chip.reset()
    assert target.identify().hash == tables_of().hash


@each_board
@pytest.mark.parametrize("pick", [min, max])
def test_the_slowest_and_fastest_baud_rates_work(board, pick):
    baud = pick(load_board(board).bauds)
    target, chip = boot(firmware_of(board, baud=baud))
    assert target.identity.baud == baud
    assert chip.wire.uart.baud() == pytest.approx(baud, rel=0.015)
    target.exchange(BLANK, NO_SENSE)


@each_board
def test_a_host_at_another_baud_rate_gets_no_answer(board):
    firmware = firmware_of(board)
    with open_image(firmware.board, firmware.image) as port:
        port.baudrate = 921_600
        with pytest.raises(Silence):
            Client(port).identify(patience_s=0.01)


def test_the_rp2040s_boot_stage_sets_up_plain_reads_of_its_flash():
    _, chip = boot(firmware_of("rp2040"))
    registers = (RP2040.SSI_SSIENR, RP2040.SSI_BAUDR, RP2040.SSI_CTRLR0, RP2040.SSI_SPI_CTRLR0)
    values = [chip.machine.word(RP2040.SSI_BASE + offset) for offset in registers]
    assert values == [
        1,
        4,
        0x001F0300,
        0x03000218,
    ]  # as the Pico SDK's generic 03h stage leaves them


def test_the_rp2040s_rom_refuses_a_damaged_boot_stage():
    firmware = firmware_of("rp2040")
    data = firmware.image.data
    with pytest.raises(RunError, match="boot stage"):
        open_image(firmware.board, replace(firmware.image, data=data[:200] + b"\1" + data[201:]))


def test_a_peripheral_without_its_clock_is_noticed():
    firmware = firmware_of("stm32f405")
    use_usart2 = bytes.fromhex("0048 0068 00440040")  # ldr r0, =0x40004400; ldr r0, [r0]
    image, address = with_step_replaced(firmware, b"")
    image, _ = with_step_replaced(firmware, bytes.fromhex("c046") * (address % 4 // 2) + use_usart2)
    with pytest.raises(RunError, match="0x40004400"):
        boot(firmware, image=image)[0].exchange(BLANK)


def test_the_nrf52840_stays_open_to_probes():
    _, chip = boot(firmware_of("nrf52840"))
    assert chip.machine.hooks.readers[0x40000558]() == 0x5A


def test_the_rp2040_keeps_tables_in_ram_only_if_they_fit(monkeypatch):
    in_ram = firmware_of("rp2040")
    tight = {"origin": 0x20000000, "bytes": in_ram.ram_bytes - 4}
    monkeypatch.setitem(boards._descriptions()["rp2040"], "ram", tight)
    in_flash = build_firmware("rp2040", tables_of())
    assert (in_ram.has_slow_tables, in_flash.has_slow_tables) == (False, True)
    replay(boot(replace(in_flash, board=in_ram.board))[0])


@pytest.mark.parametrize("fitted_hz", [12e6, 0])
def test_a_board_with_a_crystal_needs_only_a_description_and_survives_its_loss(
    monkeypatch, fitted_hz
):
    fields = boards._descriptions()["stm32f405"] | {"defines": ["STM32F4_CRYSTAL_HZ=12000000"]}
    monkeypatch.setitem(boards._descriptions(), "mine", fields)
    firmware = build_firmware("mine", tables_of())
    chip = type("Board", (Stm32f4,), {"crystal_hz": fitted_hz})(
        firmware.board, firmware.image.data, 10**6
    )
    assert Client(EmulatedPort(chip)).identify().board == "mine"
    assert chip.rcc.core_hz == 168e6
    assert bool(chip.rcc.values["PLLCFGR"] & 1 << 22) == bool(fitted_hz)
