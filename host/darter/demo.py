"""The whole chain in one call: weights, tables, firmware, an emulated board, a hunt, a page."""

import json
from itertools import count
from pathlib import Path
from typing import Any

from darter.build.firmware import build_firmware
from darter.config import Config
from darter.controller import tables_for
from darter.errors import InputError
from darter.flight import limits
from darter.hil import log_format as form
from darter.hil.log import Log
from darter.hunt import world_for
from darter.hunt.campaign import hunt
from darter.profile.measure import profile_target
from darter.progress import Progress, silent
from darter.report import figures
from darter.report.page import Fact
from darter.report.summary_picture import summary_picture
from darter.report.writing import REPORT, write_report

FORMAT = 1
RESULT, PROFILE, PICTURE, FIRMWARE = "demo.json", "profile.json", "hunt.png", "firmware"

_PROFILED = 400
_LOG = (form.ABOUT, form.TABLES, form.RECORDS, form.COMMANDS, form.EVENTS)
_FILES = (*_LOG, PROFILE, REPORT, PICTURE, FIRMWARE, RESULT)


def run_demo(
    config: Config, board: str, folder: Path, trials: int, seed: int, progress: Progress = silent
) -> dict[str, Any]:
    """`folder` becomes a log, with the firmware, the page and a picture beside it."""
    limits.check(config)
    if config.scene.agents > 1:
        raise InputError("the demo flies one body: run a crowd with `darter hunt`")
    _check_ours(folder)
    world_for(config).trial(seed, 0)  # a bad scene fails here, before anything is moved
    progress("Computing the weights and their tables", 0, 1)
    tables = tables_for(config)
    progress("Computing the weights and their tables", 1, 1)
    firmware = build_firmware(board, tables, config, progress=progress)

    earlier = _put_earlier_run_aside(folder)
    _write_result(folder, {})  # claims the folder, in case this run is interrupted
    result = {
        "elf": firmware.save(folder / FIRMWARE)["elf"],
        "flash_bytes": firmware.flash_bytes,
        "ram_bytes": firmware.ram_bytes,
        **hunt(config, tables, trials, seed, target=f"emu:{board}", log=folder, progress=progress),
    }

    profile_target(f"emu:{board}", tables, config, frames=_PROFILED, progress=progress).save(
        folder / PROFILE
    )

    progress("Drawing the report", 0, 1)
    memory = f"of flash, and {firmware.ram_bytes / 1024:.1f} KiB of RAM"
    size = Fact("Firmware", f"{firmware.flash_bytes / 1024:.1f} KiB", memory)
    write_report(folder, folder / REPORT, [folder / PROFILE], [size])
    figures.save(summary_picture(Log(folder)), folder / PICTURE, dpi=100)
    progress("Drawing the report", 1, 1)
    result |= {"report": folder / REPORT, "picture": folder / PICTURE, "earlier": earlier}
    _write_result(folder, result)
    return result


def _write_result(folder: Path, result: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RESULT).write_text(json.dumps({"format": FORMAT} | result, default=str), "utf-8")


def _check_ours(folder: Path) -> None:
    present = [name for name in _FILES if (folder / name).exists()]
    if present and RESULT not in present:
        raise InputError(f"{folder / present[0]} is not from a demo: choose another --out")


def _put_earlier_run_aside(folder: Path) -> Path | None:
    if not (folder / RESULT).exists():
        return None
    aside = next(path for n in count(1) if not (path := folder / f"earlier-{n}").exists())
    aside.mkdir()
    for name in _FILES:
        if (folder / name).exists():
            (folder / name).rename(aside / name)
    return aside
