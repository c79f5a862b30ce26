"""A moth's table block: making one from a design, and taking one apart."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from darter import layout
from darter.brains.moth import weights
from darter.brains.moth.design import Design
from darter.errors import InputError
from darter.tables import Tables

MAX_CLASSES = layout.constant("DARTER_MOTH_MAX_CLASSES")
MAX_SIDE = layout.constant("DARTER_MOTH_MAX_SIDE")
MAX_SENSORS = 1024

_STRUCT = "darter_moth_tables"
_FRONTS = layout.enum("darter_moth_front")
_RANGE = 1024  # input units across a sensor's taught range, which leaves 32 times that in hand
_EDGE_FIELDS = weights.SITES**2 * layout.constant("DARTER_MOTH_DIRECTIONS")


class Notes(BaseModel):
    """What the host keeps in the block. A value v reaches the core as (v - zero) · gain."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    zero: list[float]
    gain: list[float]
    sensors: list[str] = []
    classes: list[str] = []


@dataclass(frozen=True)
class Anatomy:
    fields: dict[str, Any]
    wiring: bytes
    notes: Notes
    memory: bytes = b""  # the readouts of the classes in the notes

    @classmethod
    def grow(cls, design: Design, samples: NDArray[Any], classes: int, seed: int) -> Self:
        """A naive moth for samples like these. They set the scale of its input and nothing else."""
        if samples.ndim == 2 and design.front == "patches":
            design = replace(design, front="sensors")
        if design.front == "sensors":
            samples = samples.reshape(len(samples), -1)
        fields: dict[str, Any] = _front_fields(design, samples.shape[1:]) | {
            "inhibition": 256 * design.inhibition,
            "lowest_rate": layout.constant("DARTER_MOTH_REST") * design.rectified,
            "cells": design.cells,
            "fan_in": design.fan_in,
            "active": max(1, design.active * design.cells),
            "active_learning": max(1, design.active_learning * design.cells),
            "classes": classes,
            "growth": design.growth,
            "decay": 256 * design.decay,
            "efficacy": 255 * weights.efficacy(design),
        }
        wiring = weights.wiring(design, fields["glomeruli"], seed).astype("<u2").tobytes()
        return cls(fields, wiring + bytes(-len(wiring) % 4), _scales(design, samples))

    @classmethod
    def of(cls, tables: Tables) -> Self:
        if tables.brain != "moth":
            raise InputError(f"these tables are for the {tables.brain} brain, not the moth")
        body = tables.body
        record = layout.unpack(_STRUCT, body)
        fields = _plain(record)
        notes_at = len(body) - fields["notes_bytes"]
        memory_at = (
            notes_at - fields["remembered"] * tables.shape.learned_bytes // fields["classes"]
        )
        try:
            notes = Notes.model_validate_json(body[notes_at:])
        except ValidationError:
            raise InputError("the moth's class names and scales are damaged") from None
        anatomy = cls(fields, body[record.itemsize : memory_at], notes, body[memory_at:notes_at])
        scales = 1 if len(anatomy.sample_shape) == 2 else fields["width"]
        if (len(notes.zero), len(notes.gain), len(notes.classes)) != (
            scales,
            scales,
            fields["remembered"],
        ):
            raise InputError("the moth's class names and scales do not match its tables")
        return anatomy

    @property
    def front(self) -> str:
        return _FRONTS[self.fields["front"]]

    @property
    def sample_shape(self) -> tuple[int, ...]:
        width, height = self.fields["width"], self.fields["height"]
        return (width,) if self.front == "sensors" else (height, width)

    def changed(self, **fields: int) -> Self:
        return replace(self, fields=self.fields | fields)

    def tables(self) -> Tables:
        notes = self.notes.model_dump_json().encode()
        counts = {"remembered": len(self.notes.classes), "notes_bytes": len(notes)}
        body = layout.pack(_STRUCT, self.fields | counts) + self.wiring + self.memory + notes
        return Tables.wrap("moth", layout.constant("DARTER_MOTH_VERSION"), body)

    def encode(self, samples: NDArray[Any]) -> NDArray[np.uint8]:
        """Rows of input bytes. Values beyond the input's range are clipped to it."""
        size = int(np.prod(self.sample_shape))
        flat = samples.ndim == 2 or self.front == "sensors"
        if samples.shape[1:] != self.sample_shape and not (flat and samples[0].size == size):
            raise InputError(
                f"this moth takes a stack of samples of shape {self.sample_shape}, "
                f"not an array of shape {samples.shape}"
            )
        rows = samples.reshape(len(samples), size)
        images = self.front != "sensors"
        if images and rows.dtype == np.uint8 and (self.notes.zero, self.notes.gain) == ([0], [1]):
            return np.ascontiguousarray(rows)
        if not np.isfinite(rows).all():
            raise InputError("samples must be finite")
        scaled = np.rint((rows - np.array(self.notes.zero)) * self.notes.gain)
        kind = np.dtype(np.uint8 if images else "<i2")
        clipped = np.clip(scaled, np.iinfo(kind).min, np.iinfo(kind).max)
        return np.ascontiguousarray(clipped, kind).view(np.uint8)


def _plain(record: Any) -> dict[str, Any]:
    def value(field: Any) -> Any:
        return _plain(field) if field.dtype.names else field.tolist()

    return {name: value(record[name]) for name in record.dtype.names}


def _padded(values: NDArray[Any], limit: str) -> NDArray[Any]:
    return np.pad(values, (0, layout.constant(limit) - len(values)))


def _front_fields(design: Design, shape: tuple[int, ...]) -> dict[str, Any]:
    front = {"front": layout.constant(f"DARTER_MOTH_FRONT_{design.front.upper()}"), "views": 1}
    if design.front == "sensors":
        if not 1 <= shape[0] <= MAX_SENSORS:
            raise InputError(f"a sample has from 1 to {MAX_SENSORS} sensors, not {shape[0]}")
        tonic = (shape[0] + 3) // 4 * 2 if design.keeps_level else 0
        glomeruli = shape[0] + tonic
        return front | {
            "width": shape[0],
            "height": 1,
            "glomeruli": glomeruli,
            "tonic_level": _RANGE // 2,
        }
    if len(shape) != 2:
        raise InputError("this preset takes images: give their size, as in --image 28x28")
    height, width = shape
    if not (min(shape) >= 2 and max(shape) <= MAX_SIDE):
        raise InputError(f"images are from 2×2 to {MAX_SIDE}×{MAX_SIDE}, not {width}×{height}")
    front |= {"width": width, "height": height}
    if design.front == "patches":
        if shape != (weights.PATCHED_SIDE,) * 2:
            raise InputError(f"the published preset takes 28×28 images, not {width}×{height}")
        patches = weights.patches()
        corners = _padded(patches, "DARTER_MOTH_MAX_PATCHES")
        return front | {"glomeruli": len(patches), "patches": corners}
    views = 4096 * weights.views(design.jitter).reshape(-1, 6)
    names = layout.struct("darter_moth_view").names or ()
    return front | {
        "glomeruli": _EDGE_FIELDS,
        "views": len(views),
        "view": {
            name: _padded(column, "DARTER_MOTH_MAX_VIEWS")
            for name, column in zip(names, views.T, strict=True)
        },
        "pooling": 255 * weights.pooling(),
    }


def _scales(design: Design, samples: NDArray[Any]) -> Notes:
    if not np.isfinite(samples).all():
        raise InputError("samples must be finite")
    if design.front != "sensors":
        darkest, lightest = min(0.0, float(samples.min())), float(samples.max())
        grey_levels = darkest == 0 and 32 <= lightest <= 255
        return Notes(zero=[darkest], gain=[1 if grey_levels else 255 / (lightest - darkest or 1)])
    low, high = samples.min(axis=0).astype(float), samples.max(axis=0).astype(float)
    if design.keeps_level:
        zero = (low + high) / 2
    else:
        # A true zero is kept, so that concentration only scales the pattern. A sensor that sits on
        # a baseline would then hardly vary, so that baseline is taken off.
        raised = (low > 0.9 * high) | (np.mean(low > 0.7 * high) > 0.5)
        zero = np.where(raised | (low < 0), low, 0.0)
        low = zero
    spread = high - low
    # A sensor that the examples never moved takes the scale of the others.
    spread[spread == 0] = spread.max() or np.abs(high).max() or 1.0
    return Notes(zero=zero.tolist(), gain=(_RANGE / spread).tolist())
