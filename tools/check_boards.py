"""Runs the same simulated frames on the desktop and on each emulated board, and compares them.

python tools/check_boards.py --frames 100000
"""

import argparse
import sys
from collections import Counter
from contextlib import ExitStack
from itertools import cycle
from time import process_time

from darter import Config
from darter._core import Core
from darter.build.boards import board_names
from darter.build.firmware import build_firmware
from darter.controller import tables_for
from darter.hil.targets import open_target
from darter.sim import World


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--side", type=int, default=64)
    parser.add_argument("--seed", type=int, default=4)
    options = parser.parse_args()
    config = Config.preset("dragonfly").updated(
        {"camera": {"width": options.side, "height": options.side}}
    )
    tables = tables_for(config)
    worlds = [World(config.updated({"scene": {"background": b}})) for b in ("sky", "clutter")]
    desktop = Core(tables.block)
    frames = tracking = 0
    mismatches: Counter[str] = Counter()
    seconds = dict.fromkeys(board_names(), 0.0)

    firmwares = {name: build_firmware(name, tables) for name in seconds}

    with ExitStack() as stack:
        boards = {name: stack.enter_context(open_target(f"emu:{name}", tables)) for name in seconds}
        for index, world in enumerate(cycle(worlds)):
            trial = world.trial(options.seed, index)
            for pilot in (desktop, *boards.values()):
                pilot.reset()
            while not trial.done and frames < options.frames:
                frame, gyro = trial.sense()
                command = desktop.step(frame, gyro)
                for name, board in boards.items():
                    started = process_time()
                    mismatches[name] += bytes(board.step(frame, gyro)) != bytes(command)
                    seconds[name] += process_time() - started
                trial.advance(command.yaw_rate, command.pitch_rate)
                frames += 1
                tracking += command.tracking
            if frames == options.frames:
                break

        print(f"{frames:,} frames of {options.side}×{options.side}, tracking on {tracking:,}")
        print(
            "| Board | Mismatches | Frames a CPU second | Flash | RAM | Stack bound | Peak stack |"
        )
        for name, board in boards.items():
            firmware = firmwares[name]
            figures = (
                *(mismatches[name], round(frames / seconds[name], -1)),
                *(firmware.flash_bytes, firmware.ram_bytes, firmware.stack_bytes),
                board.identify().peak_stack_bytes,
            )
            print(f"| `{name}` | " + " | ".join(f"{figure:,.0f}" for figure in figures) + " |")
    return bool(mismatches.total())


if __name__ == "__main__":
    sys.exit(main())
