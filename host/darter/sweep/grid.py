"""The configurations of a sweep: every combination of the values of some settings."""

import math
import re
from collections.abc import Iterable
from itertools import product

from darter.config import Config
from darter.errors import InputError, unknown

MAX_POINTS = 10_000

_SHORT_NAMES = {"fps": "camera.fps", "latency": "body.delay_s", "controller": "brain.controller"}
_VALUE = re.compile(r"(?:\[[^\]]*\]|[^,])+")  # a comma inside brackets does not end a value
_RATIO = "speed_ratio"
_PLAIN_NAMES = (*_SHORT_NAMES, _RATIO, "resolution", *Config.model_fields)


class Grid:
    """`axes` maps each setting to its values, and `points` each combination to its Config."""

    def __init__(self, base: Config, variations: Iterable[str]) -> None:
        """A variation is written as in "camera.fps=50,100,200"."""
        self.axes: dict[str, list[str]] = {}
        for variation in variations:
            name, _, listed = (part.strip() for part in variation.partition("="))
            values = list(dict.fromkeys(filter(None, map(str.strip, _VALUE.findall(listed)))))
            if not (name and values):
                raise InputError(f"--vary takes KEY=A,B,C, as in fps=50,100, not {variation!r}")
            if "." not in name and name not in _PLAIN_NAMES:
                raise unknown("setting", name, _PLAIN_NAMES)
            if _SHORT_NAMES.get(name, name) in (_SHORT_NAMES.get(n, n) for n in self.axes):
                raise InputError(f"{name} is varied twice: list its values together")
            self.axes[name] = values
        if math.prod(map(len, self.axes.values())) > MAX_POINTS:
            raise InputError(f"a sweep has at most {MAX_POINTS:,} combinations")
        self.points = {
            values: self._config(base, values) for values in product(*self.axes.values())
        }

    def _config(self, config: Config, values: tuple[str, ...]) -> Config:
        settings = dict(zip(self.axes, values, strict=True))
        ratio = settings.pop(_RATIO, None)
        for name, value in settings.items():
            if name == "resolution":
                config = _resized(config, value)
            else:
                config = config.with_settings([f"{_SHORT_NAMES.get(name, name)}={value}"])
        if ratio:  # last, since the hunter's speed may be varied too
            config = config.updated({"prey": {"speed_mps": config.body.speed_mps / _ratio(ratio)}})
        return config


def _resized(config: Config, value: str) -> Config:
    size = re.fullmatch(r"(\d{1,6})(?:[x×](\d{1,6}))?", value.lower())
    if not size:
        raise InputError(f"a resolution is a width, or as in 160x120, not {value!r}")
    width, camera = int(size[1]), config.camera
    height = int(size[2]) if size[2] else round(width * camera.height / camera.width)
    return config.updated({"camera": {"width": width, "height": height}})


def _ratio(value: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", value) or not float(value):
        raise InputError(f"{_RATIO} is the hunter's speed over the prey's, above 0, not {value!r}")
    return float(value)
