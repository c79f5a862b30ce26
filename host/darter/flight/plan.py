"""A configuration as the darter_plan that the guard reads."""

import math
from typing import Any

import numpy as np

from darter import layout
from darter.config import Config
from darter.errors import InputError
from darter.flight import limits

SLOWEST_FPS = 25  # a frame has to come well within the guard's 80 ms


def _fields(config: Config) -> dict[str, Any]:
    limits.check(config)
    guard, camera = config.guard, config.camera
    if camera.fps < SLOWEST_FPS:
        raise InputError(f"camera.fps is {camera.fps:g}, and the guard needs {SLOWEST_FPS} or more")
    one, pixel = layout.constant("DARTER_FLIGHT_ONE"), layout.constant("DARTER_PIXEL_ONE")
    metric: dict[str, Any] = {
        "speed": min(guard.speed_mps, config.body.speed_mps),
        "acceleration": guard.acceleration_mps2,
        "yaw_rate": guard.yaw_rate,
        "fence": guard.fence_m,
        "centre": guard.centre_m,
        "margin": guard.margin_m,
        "response": guard.response_s,
        "takeoff": guard.takeoff_m,
    }
    pixels = {
        "focal_length": camera.focal_px,
        "axis_x": camera.centre_px[0],
        "axis_y": camera.centre_px[1],
        "capture_radius": camera.focal_px * math.tan(math.radians(guard.capture_deg) / 2),
    }
    return {
        **{name: np.floor(np.multiply(value, one)) for name, value in metric.items()},
        **{name: value * pixel for name, value in pixels.items()},
        "time_limit_us": guard.time_limit_s * 1e6,
        "lost_us": guard.lost_s * 1e6,
        "hover_us": guard.hover_s * 1e6,
        "avoids": config.mode == "avoid",
        "enable_channel": guard.enable_channel,
    }


def pack_plan(config: Config) -> bytes:
    """Refuses a configuration beyond the guard's limits."""
    return layout.pack("darter_plan", _fields(config))


def plan_initializer(config: Config) -> str:
    """The same plan as a C initializer, on one line."""
    plan = layout.unpack("darter_plan", pack_plan(config))
    values = {name: str(plan[name].tolist()) for name in _fields(config)}
    listed = ", ".join(f".{name} = {value}" for name, value in values.items())
    return "{" + listed.replace("[", "{").replace("]", "}") + "}"
