"""The sections of a configuration. Defaults are those of the `dragonfly` preset."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= span[0] <= span[1] <= 1000:
        raise ValueError("should be [low, high], between 0 and 1000")
    return span


Span = Annotated[
    tuple[float, float],
    BeforeValidator(lambda value: (value, value) if isinstance(value, int | float) else value),
    AfterValidator(_ordered),
]

Bearing = Annotated[float, Field(ge=-70, le=70)]
ControllerName = Literal["dragonfly", "paper", "pursuit", "proportional"]
PreyKind = Literal["mixed", "straight", "curved", "random", "bead", "none"]

BACKGROUNDS = ("sky", "clutter")


class Camera(Section):
    width: int = Field(default=64, ge=21, le=160)
    height: int = Field(default=64, ge=21, le=120)
    fov_deg: float = Field(default=100.0, ge=20, le=140)
    fps: float = Field(default=200.0, ge=10, le=1000)
    # The rest describe the simulated camera.
    blur_px: float = Field(default=0.6, ge=0, le=2)
    noise: float = Field(default=2.0, ge=0, le=50)
    flicker: float = Field(default=0.0, ge=0, le=0.9)
    flicker_hz: float = Field(default=120.0, gt=0, le=1000)
    exposure_step: float = Field(default=1.0, ge=0.1, le=10)
    dead_pixels: int = Field(default=0, ge=0, le=400)
    drop_rate: float = Field(default=0.0, ge=0, le=0.9)

    @model_validator(mode="after")
    def _not_too_tall(self) -> Self:
        if self.height / 2 / self.focal_px > math.tan(math.radians(70.001)):
            raise ValueError("the view from top to bottom should be at most 140°")
        return self

    @property
    def focal_px(self) -> float:
        return self.width / 2 / math.tan(math.radians(self.fov_deg) / 2)

    @property
    def centre_px(self) -> tuple[float, float]:
        """Pixel (0, 0) is the centre of the top left one."""
        return (self.width - 1) / 2, (self.height - 1) / 2


class Gyro(Section):
    """The simulated gyro."""

    present: bool = True
    noise: float = Field(default=0.01, ge=0, le=1)
    bias: float = Field(default=0.005, ge=0, le=1)


class Body(Section):
    speed_mps: float = Field(default=2.5, gt=0, le=20)
    delay_s: float = Field(default=0.045, ge=0, le=0.5)
    lag_s: float = Field(default=0.005, ge=0, le=2)
    turn_limit: float = Field(default=17.0, gt=0, le=100)


class Prey(Section):
    kind: PreyKind = "mixed"
    file: Path | None = None
    swarm: bool = False
    distractors: int = Field(default=0, ge=0, le=50)
    diameter_m: float = Field(default=0.03, gt=0, le=2)
    grey: float = Field(default=20.0, ge=0, le=255)
    speed_mps: Span = (0.5, 1.5)
    range_m: Span = (0.6, 1.5)
    bearing_deg: float = Field(default=20.0, ge=0, le=70)
    lead_deg: float = Field(default=40.0, gt=0, le=90)
    catch_m: float = Field(default=0.03, gt=0, le=2)
    miss_m: float = Field(default=0.0, ge=0, le=10)


class Scene(Section):
    background: str = "sky"
    walls_m: float | None = Field(default=None, ge=0.5, le=1000)
    watch_s: float = Field(default=0.1, ge=0, le=10)
    duration_s: float = Field(default=3.0, gt=0, le=60)
    agents: int = Field(default=1, ge=1, le=50)


class Brain(Section):
    controller: ControllerName = "dragonfly"
    # Gains left out are derived from the body; see brains/dragonfly/gains.py.
    gain: float | None = Field(default=None, ge=0, le=100)
    relax_s: float | None = Field(default=None, ge=0.001, le=1)
    anticipation: float | None = Field(default=None, ge=0, le=500)
    urgency: float | None = Field(default=None, ge=0, le=100)
    fovea_deg: tuple[Bearing, Bearing] = (0.0, 0.0)
    polarity: Literal["any", "dark", "bright"] = "any"
    sensitivity: float = Field(default=1.0, ge=0.1, le=10)
    clearance_m: float = Field(default=0.2, gt=0, le=2)
