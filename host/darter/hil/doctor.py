"""What is installed and connected. It opens no port and no camera."""

import os
from importlib import metadata
from pathlib import Path
from typing import Any

from serial.tools import list_ports

from darter.build.boards import board_names
from darter.build.toolchain import available

SYSFS = Path("/sys")

_PACKAGES = ("darter", "numpy", "opencv-python-headless", "pyserial", "unicorn", "pyocd", "cflib")


def examine() -> dict[str, Any]:
    """A value of None means that the thing is not installed, or cannot be listed here."""
    packages = {name: _version(name) for name in _PACKAGES}
    return {
        "packages": packages,
        "toolchains": available(),
        "boards": list(board_names()),
        "ports": _ports(),
        "probes": _probes() if packages["pyocd"] else None,
        "cameras": _cameras(),
    }


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _entry(name: str, description: str, *problems: str | None) -> dict[str, Any]:
    return {"name": name, "description": description, "problems": list(filter(None, problems))}


def _barred(device: str, group: str) -> str | None:
    if not Path(device).exists() or os.access(device, os.R_OK | os.W_OK):
        return None
    return f"no permission: join the group that owns it (often {group}), then log in again"


def _slow_timer(port: str) -> str | None:
    timer = SYSFS / "bus/usb-serial/devices" / port / "latency_timer"
    if not timer.exists() or (delay := int(timer.read_text())) <= 1:
        return None
    return f"its FTDI latency timer is {delay} ms; darter asks for 1 ms when it opens the port"


def _ports() -> list[dict[str, Any]]:
    return [
        _entry(p.device, p.description, _barred(p.device, "dialout"), _slow_timer(p.name))
        for p in sorted(list_ports.comports())
    ]


def _probes() -> list[dict[str, Any]]:
    from pyocd.core.helpers import ConnectHelper

    probes = ConnectHelper.get_all_connected_probes(blocking=False)
    return [_entry(probe.unique_id, probe.description) for probe in probes]


def _cameras() -> list[dict[str, Any]] | None:
    """Only Linux names its cameras without their being switched on."""
    if not (SYSFS / "class").is_dir():
        return None
    return [
        _entry(
            f"camera:{device.name.removeprefix('video')}",
            (device / "name").read_text("utf-8", "replace").strip(),
            _barred(f"/dev/{device.name}", "video"),
        )
        for device in sorted(SYSFS.glob("class/video4linux/video*"))
        if int((device / "index").read_text()) == 0  # the others carry a camera's metadata
    ]
