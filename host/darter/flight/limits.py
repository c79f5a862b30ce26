"""The bounds on anything that is built, exported or flown. They are defined in flight/plan.h."""

from darter import layout
from darter.config import Config
from darter.errors import InputError


def check(config: Config) -> None:
    """Refuses a configuration beyond the guard's limits."""
    guard = config.guard
    ceilings = (
        ("body.speed_mps", config.body.speed_mps, "SPEED_MPS", "m/s"),
        ("guard.speed_mps", guard.speed_mps, "SPEED_MPS", "m/s"),
        ("guard.acceleration_mps2", guard.acceleration_mps2, "ACCELERATION_MPS2", "m/s²"),
        ("guard.yaw_rate", guard.yaw_rate, "YAW_RATE", "rad/s"),
        ("a side of guard.fence_m", max(guard.fence_m), "FENCE_M", "m"),
        ("an offset in guard.centre_m", max(map(abs, guard.centre_m)), "CENTRE_M", "m"),
        ("guard.response_s", guard.response_s, "RESPONSE_S", "s"),
        ("guard.time_limit_s", guard.time_limit_s, "TIME_LIMIT_S", "s"),
        ("guard.lost_s", guard.lost_s, "LOST_S", "s"),
        ("guard.hover_s", guard.hover_s, "HOVER_S", "s"),
    )
    for name, value, bound, unit in ceilings:
        if value > (most := layout.constant(f"DARTER_MAX_{bound}")):
            raise InputError(f"{name} is {value:g}, above the guard's limit of {most} {unit}")
    floors = (
        ("guard.margin_m", guard.margin_m, "MARGIN_MM", "m"),
        ("guard.response_s", guard.response_s, "RESPONSE_MS", "s"),
    )
    for name, value, bound, unit in floors:
        if value < (least := layout.constant(f"DARTER_MIN_{bound}") / 1000):
            raise InputError(f"{name} is {value:g}, below the guard's limit of {least:g} {unit}")
    if min(guard.fence_m) <= 2 * guard.margin_m:
        raise InputError(
            f"guard.fence_m leaves no room inside a guard.margin_m of {guard.margin_m:g} m"
        )
    highest = guard.fence_m[2] - guard.margin_m
    if not guard.margin_m < guard.takeoff_m < highest:
        raise InputError(
            f"guard.takeoff_m is {guard.takeoff_m:g}, but the fence and its margin leave only "
            f"heights between {guard.margin_m:g} and {highest:g} m"
        )
