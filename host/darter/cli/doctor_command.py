from typing import Any

import click

from darter.cli.output import emit, json_option
from darter.hil.doctor import examine

_UNLISTED = {
    "probes": "not listed: pyocd is not installed",
    "cameras": "not listed on this system: try --source camera:0",
}


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """List toolchains, serial ports, debug probes and cameras, and what stands in their way."""
    found = examine()
    emit(as_json, found, _describe(found))


def _describe(found: dict[str, Any]) -> str:
    lines = []
    for kind in ("packages", "toolchains"):
        lines.append(kind.title())
        lines += [
            f"  {name:24}{version or 'not installed'}" for name, version in found[kind].items()
        ]
    if not (found["toolchains"]["zig"] and found["packages"]["unicorn"]):
        lines.append("  The `firmware` extra brings a compiler and an emulator.")
    lines += ["Boards", "  " + ", ".join(found["boards"])]
    for kind in ("ports", "probes", "cameras"):
        lines.append(kind.title())
        if not found[kind]:
            lines.append("  " + (_UNLISTED[kind] if found[kind] is None else "none found"))
        for entry in found[kind] or []:
            lines.append(f"  {entry['name']:23} {entry['description']}")
            lines += [f"    ! {problem}" for problem in entry["problems"]]
    return "\n".join(lines)
