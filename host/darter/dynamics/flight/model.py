"""A fitted flight model, and its JSON file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from darter.dynamics.flight.rules import SPECIES
from darter.dynamics.flight.simulate import MAX_INSECTS, Flyer, simulate
from darter.dynamics.observer import Floats
from darter.errors import InputError
from darter.sim.tracks import Track

MAX_BYTES = 1 << 20

Weight = Annotated[float, Field(ge=-1e6, le=1e6)]
Size = Annotated[float, Field(ge=1e-9, le=1e6)]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def units(cues: Floats, centres: Floats, widths: Floats) -> Floats:
    """The hidden layer: each unit falls from 1 to 0 as the cue passes its centre."""
    # Single precision is ample for an activity, and its tanh is several times faster.
    drive = centres.astype(np.float32) - cues.astype(np.float32)[..., None]
    drive /= widths.astype(np.float32)
    return np.asarray(0.5 + 0.5 * np.tanh(drive), float)


class Network(_Stored):
    """One rule's strength: bias + Σ weight · unit(cue)."""

    centres: list[Weight] = Field(max_length=64)
    widths: list[Size]
    weights: list[Weight]
    bias: Weight

    @model_validator(mode="after")
    def _one_of_each_a_unit(self) -> Self:
        if not len(self.centres) == len(self.widths) == len(self.weights):
            raise ValueError("centres, widths and weights differ in length")
        return self

    def __call__(self, cues: Floats) -> Floats:
        hidden = units(cues, np.array(self.centres), np.array(self.widths))
        return np.asarray(self.bias + hidden @ np.array(self.weights))


class Species(_Stored):
    """The fields of a Flyer."""

    strengths: dict[str, Network] = Field(min_length=1)
    count: int = Field(ge=1, le=MAX_INSECTS)
    starts: list[tuple[Weight, Weight, Weight]] = Field(min_length=1)
    gust_mps2: tuple[Size, Size]
    gust_s: Size
    fastest_mps: Size
    reach_m: Size
    cruise_mps: Size
    cruise_hz: float = Field(ge=0)


class FlightModel(_Stored):
    format: Literal["darter-flight"]
    version: Literal[1]
    lamp_m: tuple[float, float, float]  # x forward, y right, z down
    species: dict[Literal["moth", "hornet"], Species]

    @model_validator(mode="after")
    def _rules_suit_species(self) -> Self:
        if "moth" not in self.species:
            raise ValueError("there are no moths")
        for name, species in self.species.items():
            if strange := set(species.strengths) - set(SPECIES[name]):
                raise ValueError(f"a {name} has no rule {min(strange)!r}")
        return self

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = Path(path)
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a flight model is at most {MAX_BYTES >> 20} MiB")
        try:
            return cls.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            faults = {".".join(map(str, fault["loc"])): fault for fault in error.errors()}
        if "format" in faults or faults.get("", {"type": ""})["type"].startswith(("json", "model")):
            raise InputError(f"{path}: this is not a model from `darter dynamics flight`")
        if "version" in faults:
            raise InputError(f"{path}: this model comes from a newer darter: upgrade to open it")
        place, fault = next(iter(faults.items()))
        raise InputError(f"{path}: the flight model is damaged: {place} {fault['msg']}")

    def save(self, path: str | Path) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(self.model_dump_json(indent=1) + "\n", "utf-8")

    def fly(self, seconds: float, seed: int, moths: int | None = None) -> list[Track]:
        """New flights, where the fitted ones were. By default there are as many moths."""
        flyers = {str(name): Flyer(**dict(species)) for name, species in self.species.items()}
        flyers["moth"] = replace(flyers["moth"], count=moths or flyers["moth"].count)
        return [
            Track(track.times, track.positions + self.lamp_m, 0.0, track.name)
            for track in simulate(flyers, seconds, seed)
        ]
