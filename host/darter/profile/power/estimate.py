"""Power without a meter: a profile's time a frame, at the chip maker's typical current."""

from typing import NamedTuple

from darter.errors import InputError
from darter.profile.power.reading import Power
from darter.profile.record import Profile


class RunCurrent(NamedTuple):
    microamps_per_mhz: float
    volts: float
    source: str


# A chip whose maker gives no figure for a running core is left out.
RUN_CURRENTS = {
    "stm32f405": RunCurrent(238, 3.3, "ST's 238 µA/MHz, running from flash at 168 MHz"),
    "nrf52840": RunCurrent(
        3300 / 64, 3.0, "Nordic's 3.3 mA at 64 MHz with DC/DC on (with it off, expect more)"
    ),
}

_USUAL_VOLTS = 3.3


def estimate(
    profile: Profile,
    volts: float | None = None,
    fps: float | None = None,
    active_ma: float | None = None,
    idle_ma: float | None = None,
) -> Power:
    """Of the chip alone. Without `idle_ma` it is taken never to sleep."""
    typical = RUN_CURRENTS.get(profile.board)
    if active_ma:
        source = f"the {active_ma:g} mA given"
    elif typical:
        active_ma = typical.microamps_per_mhz * profile.clock_hz / 1e9
        source = typical.source
    else:
        raise InputError(f"no typical current is known for {profile.board!r}: give --active-ma")
    volts = volts or (typical.volts if typical else _USUAL_VOLTS)
    if not fps:
        if not profile.deadlines or not profile.deadlines.interval_us:
            raise InputError("this brain has no rate of its own: give --fps")
        fps = 1e6 / profile.deadlines.interval_us
    active_us = profile.time_us.mean
    duty = active_us * fps / 1e6
    if duty > 1:
        raise InputError(f"a frame takes {active_us:,.0f} µs, too long for {fps:g} frames/s")
    mean_ma = duty * active_ma + (1 - duty) * (idle_ma or active_ma)
    notes = ["This is an estimate for the chip alone, with no camera, link or regulator."]
    if not idle_ma:
        notes.append("The mean assumes that it never sleeps: give --idle-ma to allow for sleep.")
    return Power(
        basis="estimated",
        source=f"{profile.time_us.basis} time on {profile.target}, at {source}",
        volts=volts,
        mean_current_ma=mean_ma,
        mean_power_mw=mean_ma * volts,
        fps=fps,
        energy_per_frame_uj=1e3 * mean_ma * volts / fps,
        active_current_ma=active_ma,
        idle_current_ma=idle_ma,
        active_time_us=active_us,
        active_energy_per_frame_uj=active_ma * volts * active_us / 1e3,
        notes=notes,
    )
