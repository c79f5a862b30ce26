"""Configurations: a preset, with any part of it overridden."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError

from darter.config.guard import Guard
from darter.config.sections import BACKGROUNDS, Body, Brain, Camera, Gyro, Prey, Scene, Section
from darter.errors import InputError, unknown

MAX_BYTES = 1 << 20
PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}


class Config(Section):
    format: Literal[1] = 1
    mode: Literal["intercept", "avoid"] = "intercept"
    camera: Camera = Camera()
    gyro: Gyro = Gyro()
    body: Body = Body()
    brain: Brain = Brain()
    prey: Prey = Prey()
    scene: Scene = Scene()
    guard: Guard = Guard()

    @classmethod
    def preset(cls, name: str) -> Self:
        if name not in PRESETS:
            raise unknown("preset", name, PRESETS)
        return cls.load(PRESETS[name])

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Reads a TOML file. Files that it names are found from its own folder."""
        path = Path(path)
        try:
            overrides = _read(path)
            base = cls.preset(str(overrides.pop("preset"))) if "preset" in overrides else cls()
            config = base.updated(overrides)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        located: dict[str, Any] = {}
        if config.prey.file:
            located["prey"] = {"file": path.absolute().parent / config.prey.file}
        if config.scene.background not in BACKGROUNDS:
            located["scene"] = {"background": str(path.absolute().parent / config.scene.background)}
        return config.updated(located)

    def updated(self, overrides: Mapping[str, Any]) -> Self:
        """A copy with some values replaced, as in {"camera": {"fps": 100}}."""
        values = self.model_dump()
        _override(values, overrides, "")
        try:
            return self.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(part for part in first["loc"] if isinstance(part, str))
            given = "" if isinstance(first["input"], dict) else f" = {first['input']!r}"
            reason = first["msg"].removeprefix("Input ").removeprefix("Value error, ")
            raise InputError(f"{key}{given}: {reason}") from None

    def with_settings(self, settings: Iterable[str]) -> Self:
        """A copy with settings such as "camera.fps=100". Text needs no quotes."""
        overrides: dict[str, Any] = {}
        for setting in settings:
            key, equals, text = setting.partition("=")
            if not equals:
                raise InputError(f"a setting is KEY=VALUE, as in camera.fps=100, not {setting!r}")
            try:
                value = tomllib.loads(f"value = {text}")["value"]
            except tomllib.TOMLDecodeError:
                value = text.strip()
            section, dot, name = key.strip().partition(".")
            if dot and isinstance(overrides.setdefault(section, {}), dict):
                overrides[section][name] = value
            else:
                overrides[key.strip()] = value
        return self.updated(overrides)


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"a configuration is at most {MAX_BYTES >> 20} MiB")
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML: {error}") from None
    if not content:
        raise InputError("it holds no settings")
    return _lower_keys(content)


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    lowered = {k.lower(): _lower_keys(v) if isinstance(v, dict) else v for k, v in table.items()}
    if len(lowered) < len(table):
        raise InputError(f"two keys differ only in letter case, among {', '.join(table)}")
    return lowered


def _override(values: dict[str, Any], overrides: Mapping[str, Any], prefix: str) -> None:
    for key, value in overrides.items():
        if key not in values:
            sections = {name: inner for name, inner in values.items() if isinstance(inner, dict)}
            nested = [f"{name}.{inner}" for name in sections for inner in sections[name]]
            known = [prefix + name for name in [*values, *nested]]
            if homes := [name for name in nested if name.endswith(f".{key}")]:
                raise InputError(f"unknown key {key!r}: did you mean {homes[0]!r}?")
            raise unknown("key", prefix + key, known if prefix else [*known, "preset"])
        if isinstance(values[key], dict) and isinstance(value, Mapping):
            _override(values[key], value, f"{prefix}{key}.")
        elif isinstance(value, bool) and not isinstance(values[key], bool):
            raise InputError(f"{prefix}{key} cannot be true or false")
        else:
            values[key] = value
