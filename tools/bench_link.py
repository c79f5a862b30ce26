"""Measures the link, the loops and the log. docs/link.md and docs/hil.md hold the results."""

import json
import multiprocessing
import os
import pty
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import tty
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np

from darter import Config, layout
from darter._node import DesktopBoard, node_memory, pack
from darter.controller import tables_for
from darter.hil.emulator import open_board
from darter.hil.emulator.program import Program
from darter.hil.log import Log

SMALL = ["camera.width=21", "camera.height=21"]
HANDSHAKE = 4  # the fewest answers that come before the first frame's


def serve(master, board, settings, ready, answers):
    config = Config.preset("dragonfly").with_settings(settings)
    tables = tables_for(config)
    if board == "desktop":
        stream = DesktopBoard(tables.block, node_memory(tables.shape))
    else:
        stream = open_board(board, tables, config)
    ready.set()
    while True:
        stream.write(os.read(master, 1 << 16))
        if stream.in_waiting:
            os.write(master, stream.read(stream.in_waiting))
            answers.value += 1


@contextmanager
def board_on_pty(board, settings=SMALL, answers=None):
    """Runs a board in a process of its own, and gives the port's name."""
    master, slave = pty.openpty()
    tty.setraw(slave)
    context = multiprocessing.get_context("fork")
    ready = context.Event()
    answers = context.RawValue("i") if answers is None else answers
    process = context.Process(target=serve, args=(master, board, settings, ready, answers))
    process.start()
    try:
        if not ready.wait(300):
            raise click.ClickException("the board did not start")
        yield os.ttyname(slave)
    finally:
        process.kill()
        process.join()


def start_hil(log, *arguments, settings=SMALL):
    command = [sys.executable, "-m", "darter", "hil", "--json", "--log", log, *map(str, arguments)]
    command += [word for setting in settings for word in ("--set", setting)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def hil(*arguments, settings=SMALL):
    """The whole command, logging, with its CPU time, peak memory and commands.csv."""
    with tempfile.TemporaryDirectory() as log:
        run = start_hil(log, *arguments, settings=settings)
        result = json.loads(run.stdout.read())
        usage = os.wait4(run.pid, 0)[2]
        return result | {
            "cpu_s": usage.ru_utime + usage.ru_stime,
            "peak_mb": usage.ru_maxrss / 1024,
            "commands": Path(log, "commands.csv").read_bytes(),
        }


def show(title, result):
    click.echo(
        "{title}: {frames:,} frames in {seconds:.1f} s ({fps:,.0f}/s), {dropped} dropped, "
        "{late} late, {mismatches} mismatches, latency {latency_ms}, {cpu_s:.1f} s of CPU, "
        "peak {peak_mb:.1f} MB, load {load:.1f}".format(
            title=title, load=os.getloadavg()[0], **result
        )
    )


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.option("--board", default="stm32f405")
@click.option("--seconds", default=60)
def realtime(board, seconds):
    """21×21 at 200 frames/s over a pty, in a closed loop with an emulated board."""
    with board_on_pty(board) as port, ThreadPoolExecutor() as pool:
        control = pool.submit(overslept, 200 * seconds)
        show(board, hil("--target", port, "--realtime", "--frames", 200 * seconds))
    click.echo(f"control: a loop that only sleeps woke a frame late {control.result()} times")


def overslept(frames):
    """Shows how much of any lateness is the machine's."""
    start, late = time.perf_counter(), 0
    for frame in range(frames):
        due = start + frame / 200
        time.sleep(max(0, due - time.perf_counter()))
        late += time.perf_counter() > due + 1 / 200
    return late


@main.command()
def host():
    """The host's side over a pty, against the node compiled for the desktop."""
    for side in (21, 64):
        settings = [f"camera.width={side}", f"camera.height={side}"]
        with board_on_pty("desktop", settings) as port:
            show(f"{side}×{side}", hil("--target", port, "--frames", 20_000, settings=settings))
    with board_on_pty("desktop") as port, tempfile.NamedTemporaryFile(suffix=".npy") as stack:
        np.save(stack, np.random.default_rng(0).integers(0, 256, (20_000, 21, 21), np.uint8))
        stack.flush()
        paced = ("--source", stack.name, "--realtime", "--fps", 2000)
        show("21×21 paced at 2,000/s", hil("--target", port, *paced))


@main.command()
@click.option("--board", default="stm32f405")
def memory(board):
    """Peak memory for the frames of 60 s, and of ten times that."""
    with board_on_pty(board) as port:
        for frames in (12_000, 120_000):
            show(board, hil("--target", port, "--frames", frames))


@main.command()
@click.option("--board", default="stm32f405")
@click.option("--source", default="sim")
@click.option("--frames", default=100_000)
def parity(board, source, frames):
    """Whether an emulated board and the desktop write the same commands.csv, at 64×64."""
    tables = []
    for target in ("desktop", f"emu:{board}"):
        result = hil("--target", target, "--source", source, "--frames", frames, settings=[])
        show(target, result)
        tables.append(result["commands"])
    tracking = sum(row.split(b",")[4] == b"1" for row in tables[0].splitlines())
    click.echo(f"identical: {tables[0] == tables[1]}; tracking on {tracking:,} frames")


@main.command()
@click.option("--runs", default=10)
def kill(runs):
    """How much of a real-time run SIGKILL loses: the frames answered less those in the log."""
    losses = []
    for number in range(runs):
        answers = multiprocessing.RawValue("i")
        with tempfile.TemporaryDirectory() as log, board_on_pty("desktop", SMALL, answers) as port:
            run = start_hil(log, "--target", port, "--realtime")
            while answers.value < 60 + 3 * number and run.poll() is None:
                time.sleep(0.001)
            run.send_signal(signal.SIGKILL)
            run.wait()
            rows = Path(log, "commands.csv").read_bytes().count(b"\n") - 1
            losses.append(5 * (answers.value - HANDSHAKE - min(rows, len(Log(log)))))
    click.echo(f"lost: median {statistics.median(losses):g} ms, most {max(losses)} ms")


@main.command()
def instructions():
    """What receiving a frame costs a board for each byte, with its CRC."""
    sources = [layout.FIRMWARE / "core" / name for name in ("link.c", "crc.c")]
    frames = {
        "no zeros": np.random.default_rng(0).integers(1, 256, 4096, np.uint8).tobytes(),
        "all zeros": bytes(4096),
    }
    for cpu in ("cortex-m4", "cortex-m0plus"):
        program = Program.compile(sources, ["darter_link_receive"], cpu, "gcc")
        for name, frame in frames.items():
            packet = pack(frame)
            start, buffer = program.put(packet), program.put(bytes(5000))
            receiver = program.put(np.array([buffer, 5000, *[0] * 8], "<u4").tobytes())
            cursor = program.put(start.to_bytes(4, "little"))
            cost = program.call("darter_link_receive", receiver, cursor, start + len(packet))
            assert cost.result == len(frame)
            click.echo(f"{cpu}, {name}: {cost.instructions / len(frame):.1f} instructions a byte")


if __name__ == "__main__":
    main()
