"""A profile, as it is printed and saved. Each figure says how it was obtained."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from darter.errors import InputError

FORMAT = 1
MAX_FILE_BYTES = 1 << 20

Basis = Literal["measured", "counted", "estimated"]
"""By a real clock; exactly, in an emulator or a linked image; or from a model of the timing."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Spread(_Record):
    mean: float
    p99: float
    max: float


def _spread(values: NDArray[Any]) -> dict[str, float]:
    return {
        "mean": round(float(values.mean()), 3),
        "p99": round(float(np.percentile(values, 99, method="higher")), 3),
        "max": round(float(values.max()), 3),
    }


class Cost(Spread):
    """Of a whole step."""

    basis: Basis
    network: float
    """The network stage's worst."""
    tracking_mean: float | None
    """Over the frames whose command was tracking, if there were any."""
    stages: dict[str, Spread]
    """Over all frames, with 0 for a frame on which the stage did not run."""
    quantiles: list[float]
    """At each percent, from 0 to 100."""

    @classmethod
    def of(
        cls, basis: Basis, by_stage: Mapping[str, NDArray[Any]], tracking: NDArray[np.bool_]
    ) -> Self:
        total = by_stage["total"]
        return cls(
            **_spread(total),
            basis=basis,
            network=_spread(by_stage["network"])["max"],
            tracking_mean=_spread(total[tracking])["mean"] if tracking.any() else None,
            stages={
                name: Spread(**_spread(values))
                for name, values in by_stage.items()
                if name != "total" and values.any()
            },
            quantiles=np.percentile(total, range(101), method="higher").round(3).tolist(),
        )


class Deadlines(_Record):
    basis: Basis
    interval_us: int
    missed: int
    """Steps that took longer than the interval."""
    link_fps: float | None
    """The most that the wire can carry, estimated from its baud rate."""


class Memory(_Record):
    """Counted in the image, except for the peak."""

    flash_bytes: int
    ram_bytes: int
    stack_bound_bytes: int
    peak_stack_bytes: int
    peak_basis: Basis


class Leg(_Record):
    """A part of the mean time from an input leaving the host to its output coming back."""

    name: str
    us: float
    basis: Basis


class Profile(_Record):
    format: int = FORMAT
    target: str
    board: str
    brain: str
    hash: str
    toolchain: str | None
    clock_hz: int
    workload: str
    frames: int
    mismatches: int
    """Outputs that differ from the desktop's."""
    instructions: Cost | None
    cycles: Cost | None
    time_us: Cost
    deadlines: Deadlines | None
    memory: Memory | None
    round_trip: list[Leg]
    functions: dict[str, float]
    """Mean instructions a step, counted, with the dearest first."""
    warnings: list[str] = []

    def save(self, path: Path) -> None:
        with path.open("x", encoding="utf-8") as file:
            file.write(self.model_dump_json(indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: a profile is at most {MAX_FILE_BYTES >> 20} MiB")
        try:
            # json takes the UTF-16 and byte-order marks that a shell's redirection may write.
            fields = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            raise InputError(f"{path}: this is not a profile, or it is cut short") from None
        if not isinstance(fields, dict) or not isinstance(fields.get("format"), int):
            raise InputError(f"{path}: this is not a profile")
        if fields["format"] > FORMAT:
            raise InputError(f"{path}: this profile comes from a newer darter: upgrade to open it")
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise InputError(
                f"{path}: this is not a whole profile: {place}: {first['msg']}"
            ) from None
