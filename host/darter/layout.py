"""The core's structs and constants, read from its headers so that they are defined only there."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

FIRMWARE = Path(str(files("darter.firmware")))

_SCALARS = {
    f"{kind}{bits}_t": np.dtype(f"{kind}{bits}").newbyteorder("<")
    for kind in ("int", "uint")
    for bits in (8, 16, 32, 64)
}


@cache
def _headers() -> str:
    text = "\n".join(path.read_text("utf-8") for path in sorted(FIRMWARE.glob("core/**/*.h")))
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)


def _body(keyword: str, name: str) -> str:
    [body] = re.findall(rf"typedef {keyword} \{{([^{{}}]*)\}} {name};", _headers())
    return str(body)


def _members(enum_body: str) -> Iterator[tuple[str, int]]:
    value = -1
    for name, given in re.findall(r"(\w+)(?:\s*=\s*(\w+))?", enum_body):
        value = int(given, 0) if given else value + 1
        yield name, value


@cache
def constants() -> dict[str, int]:
    """Every enum member, and every macro that is a plain integer."""
    macros = re.findall(r"#define (DARTER_\w+) +(0x[0-9A-Fa-f]+|\d+)u?\s*$", _headers(), re.M)
    found = {name: int(value, 0) for name, value in macros}
    for body in re.findall(r"enum \{([^}]*)\}", _headers()):
        found.update(_members(body))
    return found


def constant(name: str) -> int:
    return constants()[name]


def enum(name: str) -> dict[int, str]:
    """A named enum's members by value, in lower case and without their common prefix."""
    members = dict(_members(_body("enum", name)))
    words = [member.lower().split("_") for member in members]
    shared = next(i for i, column in enumerate(zip(*words, strict=False)) if len(set(column)) > 1)
    return {v: "_".join(w[shared:]) for v, w in zip(members.values(), words, strict=True)}


@cache
def struct(name: str) -> np.dtype[np.void]:
    """A struct of fixed-width integers, arrays and other such structs, as a NumPy record."""
    fields: list[tuple[Any, ...]] = []
    for kind, declarators in re.findall(r"(\w+)\s+([^;]+);", _body("struct", name)):
        for field, bounds in re.findall(r"(\w+)((?:\[\w+\])*)", declarators):
            shape = [int(n) if n.isdigit() else constant(n) for n in re.findall(r"\w+", bounds)]
            if kind == "char":
                fields.append((field, f"S{shape[0]}"))
            else:
                element = _SCALARS[kind] if kind in _SCALARS else struct(kind)
                fields.append((field, element, tuple(shape)))
    return np.dtype(fields, align=True)


def pack(name: str, values: Mapping[str, Any]) -> bytes:
    """A struct's bytes. Floats are rounded, fields left out are zero, and nothing may wrap."""
    record = np.zeros((), struct(name))
    _fill(record, values)
    return record.tobytes()


def _fill(record: np.ndarray[Any, Any], values: Mapping[str, Any]) -> None:
    for field, value in values.items():
        if isinstance(value, Mapping):
            _fill(record[field], value)
        elif isinstance(value, bytes):
            record[field] = value
        else:
            whole = np.rint(np.asarray(value, np.float64))
            limits = np.iinfo(record[field].dtype)
            if not np.all((limits.min <= whole) & (whole <= limits.max)):
                raise OverflowError(f"{field} = {value} does not fit {limits.dtype}")
            record[field] = whole


def unpack(name: str, data: bytes, offset: int = 0) -> np.void:
    record: np.void = np.frombuffer(data, struct(name), count=1, offset=offset)[0]
    return record
