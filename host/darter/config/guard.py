"""The [guard] section: how a vehicle may move. darter.flight.limits bounds it from above."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Size = Annotated[float, Field(ge=0.01)]


class Guard(BaseModel):
    """Places are in the vehicle's own position frame, whose origin is on the floor."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    speed_mps: Size = 1.5
    acceleration_mps2: Size = 3.0
    yaw_rate: Size = 3.0
    fence_m: tuple[Size, Size, Size] = (3.0, 3.0, 2.0)  # along x, along y, and up from the floor
    centre_m: tuple[float, float] = (0.0, 0.0)  # of the fence: x forward, y right
    margin_m: Size = 0.25  # the vehicle's centre is brought to rest this far inside the fence
    response_s: Size = 0.25  # how late the vehicle follows a velocity setpoint
    takeoff_m: Size = 1.0
    time_limit_s: Size = 20.0
    lost_s: Size = 0.5  # without prey for this long, the flight ends
    hover_s: Size = 2.0  # between the end of a flight and its landing
    capture_deg: float = Field(
        default=40.0, ge=1, le=140
    )  # prey that looks this wide has been reached
    enable_channel: int = Field(default=8, ge=5, le=18)  # of a MAVLink vehicle's radio
    simulate_fence: bool = False  # quadrotor trials use this fence, not the largest one allowed
