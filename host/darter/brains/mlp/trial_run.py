"""Trying freshly imported tables on a target."""

from typing import Any

from darter.brains import Bytes, mlp
from darter.config import Config
from darter.hil.targets import open_target
from darter.progress import Progress
from darter.tables import Tables


def run_on_target(
    spec: str, tables: Tables, inputs: Bytes, config: Config, progress: Progress
) -> dict[str, Any]:
    """Compares its outputs with the desktop's. An emulated board also gives the cost."""
    expected = mlp.Predictor(tables).run(inputs)
    with open_target(spec, tables, config, load=True, progress=progress) as target:
        outputs = [target.exchange(row.tobytes()).output for row in inputs]
    mismatches = sum(got != row.tobytes() for got, row in zip(outputs, expected, strict=True))
    facts = {"target": spec, "mismatches": mismatches}
    return (
        facts | _cost(spec.removeprefix("emu:"), tables, inputs, config)
        if spec.startswith("emu:")
        else facts
    )


def _cost(board: str, tables: Tables, inputs: Bytes, config: Config) -> dict[str, int]:
    from darter.build.firmware import build_firmware
    from darter.profile.counts import count_steps

    firmware = build_firmware(board, tables, config)
    counts = count_steps(board, tables, None, inputs)
    return {
        "instructions": int(counts.instructions["total"].max()),
        "flash_bytes": firmware.flash_bytes,
        "ram_bytes": firmware.ram_bytes,
    }
